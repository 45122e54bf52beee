"""The root folder of a sandbox without Docker: copies of allowed programs and of what they load.

Nothing else of the host is visible, because /usr and Python prefixes hold tasks' answers (pip
vendors requests, for one). One prepared folder also mounts far faster than hundreds of files.
"""

import functools
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from teamgym import cache
from teamgym.errors import NotInstalledError
from teamgym.sandbox.spec import Interpreter, Toolset, uv_platform

REQUIRED = ("bash", "sh", "git", "env", "cat")
OPTIONAL = """
    [ awk base64 basename bzip2 chmod cksum cmp comm cp csplit cut date dd df diff diff3 dirname du
    echo egrep expand expr false fgrep find fmt fold grep gunzip gzip head hostname id install join
    kill ln locale ls md5sum mkdir mkfifo mktemp mv nice nl nohup nproc od paste patch pgrep pkill
    printenv printf ps pwd readlink realpath rev rg rm rmdir sed seq setsid sha1sum sha256sum shuf
    sleep sort split stat stdbuf stty sync tac tail tar tee test timeout touch tr tree true truncate
    tty uname uniq unlink wc which whoami xargs xxd xz yes zcat
""".split()  # noqa: SIM905
_EMPTY_FOLDERS = (
    *("usr/bin", "usr/lib", "usr/lib64", "etc", "proc", "dev", "opt", "tmp"),
    *("workspace", "home/agent"),
)
_SYSTEM_PATH = "/usr/bin:/bin"
_LOCALE = "/usr/lib/locale/C.utf8"
_DATA = (_LOCALE, "/etc/protocols", "/etc/services")
_TIME_ZONES = "/usr/share/zoneinfo"
_LEFT_OUT_OF_STDLIB = shutil.ignore_patterns(
    *("site-packages", "dist-packages", "ensurepip", "test", "idlelib", "lib2to3", "config-*"),
    *("tkinter", "_tkinter*", "turtledemo", "sitecustomize.*", "*.opt-?.pyc", "EXTERNALLY-MANAGED"),
)
_ETC = {
    "passwd": "agent:x:1000:1000::/home/agent:/bin/bash\n",
    "group": "agent:x:1000:\n",
    "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}
_PYTHON = f"python{sys.version_info.major}.{sys.version_info.minor}"


@functools.cache
def identity(toolsets: tuple[Toolset, ...]) -> str:
    """Changes when the host's Python, an allowed program or this list does."""
    files = [_python(), *_programs(toolsets).values(), *_mounted_binaries(toolsets)]
    stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return cache.digest(stamps, toolsets, Path(__file__).read_bytes())


def interpreter(toolsets: tuple[Toolset, ...]) -> Interpreter:
    """This process's own Python, of which the root folder holds a copy."""
    return Interpreter(
        version=platform.python_version(),
        platform=uv_platform(platform.machine(), platform.libc_ver()[1] or "2.17"),
        identity=identity(toolsets),
    )


def root(toolsets: tuple[Toolset, ...]) -> Path:
    """The cached root folder for a sandbox with these toolsets."""
    build = functools.partial(_build, toolsets=toolsets)
    return cache.entry("root", identity(toolsets), build, mounted=True)


def _build(folder: Path, toolsets: tuple[Toolset, ...]) -> None:
    for name in _EMPTY_FOLDERS:
        (folder / name).mkdir(parents=True)
    for name in ("bin", "lib", "lib64"):
        (folder / name).symlink_to(f"usr/{name}")
    for name, text in _ETC.items():
        (folder / "etc" / name).write_text(text, encoding="utf-8")

    programs = _programs(toolsets)
    mounted = [path for toolset in toolsets for path in toolset.folders]
    for name, program in programs.items():
        if _is_under(program.resolve(), mounted):
            # A compiler finds the rest of itself from where it really is.
            (folder / "usr/bin" / name).symlink_to(program.resolve())
        else:
            _copy(program, folder / "usr/bin" / name)
    for file in (file for toolset in toolsets for file in toolset.files):
        _copy(Path(file), folder / file[1:])
    for data in filter(os.path.exists, _DATA):
        _copy(Path(data), folder / data[1:])
    _pack_locale(folder)
    for path in filter(os.path.exists, mounted):
        (folder / path[1:]).mkdir(parents=True, exist_ok=True)

    # Python lives where the official images have it, so tracebacks read the same on every machine.
    stdlib = Path(sysconfig.get_path("stdlib"))
    inside = f"usr/local/{sys.platlibdir}/{_PYTHON}"
    shutil.copytree(
        stdlib, folder / inside, ignore=_LEFT_OUT_OF_STDLIB, ignore_dangling_symlinks=True
    )
    _copy_time_zones(folder, folder / inside)
    _copy(_python(), folder / "usr/local/bin" / _PYTHON)
    for alias in ("usr/local/bin/python", "usr/local/bin/python3", "usr/bin/python3"):
        (folder / alias).symlink_to(f"/usr/local/bin/{_PYTHON}")
    subprocess.run(
        [_python(), "-I", "-m", "compileall", "-qq", "-d", f"/{inside}", folder / inside],
        check=False,  # A file that doesn't compile only loads more slowly.
    )

    extensions = [p for p in stdlib.glob("lib-dynload/*.so") if not p.name.startswith("_tkinter")]
    binaries = [_python(), *programs.values(), *extensions, *_mounted_binaries(toolsets)]
    _copy_libraries(folder, binaries, mounted)


def _pack_locale(folder: Path) -> None:
    """Every program that starts then maps one file, in place of the locale's twelve."""
    if localedef := shutil.which("localedef", path=_SYSTEM_PATH):
        command = [localedef, "--prefix", str(folder), "--add-to-archive", _LOCALE]
        subprocess.run(command, capture_output=True, check=False)  # The twelve still serve.


def _copy_time_zones(folder: Path, stdlib_copy: Path) -> None:
    """Put the zones in their usual place, and have Python look there. Conda's has its own."""
    import zoneinfo

    sources = [Path(each) for each in (_TIME_ZONES, *zoneinfo.TZPATH) if os.path.isdir(each)]
    if sources:
        _copy(sources[0], folder / _TIME_ZONES[1:])
    for settings in stdlib_copy.glob("_sysconfigdata*.py"):
        with settings.open("a", encoding="utf-8") as file:
            file.write(f"\nbuild_time_vars['TZPATH'] = {_TIME_ZONES!r}\n")
    for compiled in stdlib_copy.glob("__pycache__/_sysconfigdata*"):
        compiled.unlink()


def _is_under(path: Path, folders: Iterable[str]) -> bool:
    return any(map(path.is_relative_to, folders))


def _copy_libraries(folder: Path, binaries: Iterable[Path], mounted: list[str]) -> None:
    """Copy the shared libraries that `binaries` load to where the sandbox's loader finds them."""
    listing = subprocess.run(
        ["ldd", *binaries], capture_output=True, text=True, check=False, errors="replace"
    ).stdout
    found = {Path(os.path.normpath(path)) for path in re.findall(r"(?m)\s(/.+) \(0x", listing)}
    system = next((path.parent for path in found if path.name == "libc.so.6"), None)
    if system is None:
        raise NotInstalledError('This sandbox needs glibc. Use sandbox="docker".')
    # glibc opens libgcc_s itself when a thread exits, so ldd doesn't list it. Binaries that are
    # mounted later and were built for an older glibc still ask for the others.
    unlisted = ("libgcc_s.so.1", "librt.so.1", "libdl.so.2", "libpthread.so.0", "libutil.so.1")
    for library in sorted(found | {path for name in unlisted for path in system.glob(name)}):
        if _is_under(library, mounted):
            continue
        if library.is_relative_to(sys.base_prefix) and sys.base_prefix != "/usr":
            # Python's own libraries are found beside it, or else in the loader's default folder.
            _copy(library, folder / "usr/local/lib" / library.name)
            fallback = folder / system.relative_to("/") / library.name
            fallback.parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(fallback) and system / library.name not in found:
                fallback.symlink_to(f"/usr/local/lib/{library.name}")
        else:
            _copy(library, folder / library.relative_to("/"))


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True)
    elif not os.path.lexists(target):
        shutil.copy(source, target)


def _python() -> Path:
    """The real interpreter behind any virtual environment."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def _programs(toolsets: Iterable[Toolset]) -> dict[str, Path]:
    """Each allowed program's place on the host, by name."""
    programs = {
        name: Path(path) for name in OPTIONAL if (path := shutil.which(name, path=_SYSTEM_PATH))
    }
    for toolset in (Toolset("the sandbox", REQUIRED, packages=("bash", "git")), *toolsets):
        for name in toolset.programs:
            path = shutil.which(name, path=_SYSTEM_PATH) or shutil.which(name)
            if path is None:
                raise NotInstalledError(
                    f"{name} is missing, and {toolset.name} needs it. On Debian or Ubuntu: "
                    f"sudo apt-get install {' '.join(toolset.packages)}"
                )
            programs[Path(name).name] = Path(path)
    return programs


def _mounted_binaries(toolsets: Iterable[Toolset]) -> list[Path]:
    """The binaries in toolsets' folders, whose libraries are needed too."""
    return [
        path
        for toolset in toolsets
        for mounted in toolset.folders
        for path in sorted(Path(mounted).glob("*"))
        if path.is_file() and (".so" in path.name or os.access(path, os.X_OK))
    ]
