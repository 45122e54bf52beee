"""The languages that a project can be required to use: their toolchains, and how each is run.

A toolchain is the system's own. Under bubblewrap, `toolset` finds it on the host. Under Docker,
the image gets the Debian packages that the toolset names.
"""

import functools
import glob
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from teamgym.sandbox import Toolset

ENTRY = "run.sh"
"""Where a project starts when no language is required."""

NODE = Toolset(
    "Node.js",
    ("node",),
    # Debian keeps these parts of Node outside the binary. The rest of that folder is left out,
    # since it may hold a package that a task asks the agent to rewrite.
    tuple(
        f"/usr/share/nodejs/{name}"
        for name in ("acorn", "acorn-walk", "cjs-module-lexer", "minimatch", "undici")
    ),
    packages=("nodejs",),
)

LanguageName = Literal[
    "any", "python", "javascript", "typescript", "go", "rust", "java", "cpp", "ruby", "php"
]


@dataclass(frozen=True)
class Language:
    """How the grader builds and runs a project. Both commands run at the project's root."""

    title: str
    entry: str
    """The file that a project must have."""
    build: str
    """Empty if nothing is compiled. It writes only under /tmp, which is never published."""
    run: str
    toolsets: Callable[[], tuple[Toolset, ...]]
    advice: str = ""
    """What else an agent needs to know of the toolchain."""

    @property
    def foreign_suffixes(self) -> tuple[str, ...]:
        """Those of the other languages that its sandbox could run. Every sandbox has Python."""
        if self.entry.endswith((".sh", ".py")):
            return ()
        return (".py", ".js") if self.entry.endswith(".ts") else (".py",)

    def instructions(self) -> str:
        """The paragraph of the brief that says how to lay the project out."""
        built = f"build it once with `{self.build}`, and " if self.build else ""
        return (
            f"Write the project in {self.title}, starting from `{self.entry}`. At its root, the "
            f"tests {built}run `{self.run}`. Only the standard library is there, and no network. "
            f"{self.advice}"
        ).strip()


def _matching(*patterns: str) -> tuple[str, ...]:
    return tuple(path for pattern in patterns for path in sorted(glob.glob(pattern)))


def _location(program: str) -> Path | None:
    """Where a program on the host's PATH really is."""
    found = shutil.which(program)
    return Path(found).resolve() if found else None


def _ask(*command: str) -> list[str]:
    """The lines that a host program prints, or none if it is missing or fails."""
    if not shutil.which(command[0]):
        return []
    done = subprocess.run(command, capture_output=True, text=True, check=False, cwd="/")
    return done.stdout.splitlines() if done.returncode == 0 else []


@functools.cache
def _linker() -> Toolset:
    """What `cc` needs to link a program against the C library."""
    names = ("*crt*.o", "libc.so", "libc_nonshared.a", "libm.so", "libmvec.so*", "libm.so.6")
    stubs = ("libdl.a", "libpthread.a", "librt.a", "libutil.a", "libstdc++.so.6")
    return Toolset(
        "the C linker",
        ("cc", "as", "ld"),
        _matching("/usr/lib/gcc/*/*", "/usr/libexec/gcc/*/*"),
        packages=("gcc", "libc6-dev"),
        files=_matching(*(f"/usr/lib/*-linux-gnu/{name}" for name in names + stubs)),
    )


@functools.cache
def _cpp() -> tuple[Toolset, ...]:
    # The other folders of /usr/include belong to libraries, such as a JSON parser.
    folders = ("c++", "*-linux-gnu", "linux", "asm-generic")
    headers = _matching(*(f"/usr/include/{name}" for name in folders))
    files = _matching("/usr/include/*.h")
    return _linker(), Toolset("C++", ("g++",), headers, packages=("g++",), files=files)


@functools.cache
def _rust() -> tuple[Toolset, ...]:
    # rustup's `rustc` is only a launcher, which would look for the real one in the home folder.
    root = next(iter(_ask("rustc", "--print", "sysroot")), "/usr")
    folders: tuple[str, ...]
    if root in ("/usr", "/usr/local"):
        program, folders = "rustc", (f"{root}/lib/rustlib",)
    else:
        program, folders = f"{root}/bin/rustc", (f"{root}/bin", f"{root}/lib")
    return _linker(), Toolset("Rust", (program,), folders, packages=("rustc",))


@functools.cache
def _go() -> tuple[Toolset, ...]:
    roots = [Path(line) for line in _ask("go", "env", "GOROOT")]
    # Debian keeps the library's source elsewhere, behind a link.
    folders = [str(path.resolve()) for root in roots for path in (root, root / "src")]
    return (Toolset("Go", ("go",), tuple(folders), packages=("golang-go",)),)


@functools.cache
def _java() -> tuple[Toolset, ...]:
    compiler = _location("javac")
    if compiler is None:
        return (Toolset("Java", ("javac", "java"), packages=("default-jdk-headless",)),)
    home = compiler.parents[1]
    programs = (str(compiler), str(home / "bin/java"))
    folders = _matching(str(home), f"{home}/lib", f"{home}/lib/server", "/etc/java-*")
    return (Toolset("Java", programs, folders, packages=("default-jdk-headless",)),)


@functools.cache
def _typescript() -> tuple[Toolset, ...]:
    compiler = _location("tsc")
    folders = (str(compiler.parents[1]),) if compiler else ()
    return NODE, Toolset("TypeScript", ("tsc",), folders, packages=("node-typescript",))


@functools.cache
def _ruby() -> tuple[Toolset, ...]:
    script = "puts RbConfig::CONFIG.values_at('rubylibdir', 'rubyarchdir')"
    return (Toolset("Ruby", ("ruby",), tuple(_ask("ruby", "-e", script)), packages=("ruby",)),)


def _php() -> tuple[Toolset, ...]:
    return (Toolset("PHP", ("php",), packages=("php-cli",)),)


_NO_JSON = "The standard library has no JSON, so write the reader and the writer that you need."

LANGUAGES: dict[LanguageName, Language] = {
    "any": Language(
        "Python or JavaScript",
        ENTRY,
        "",
        f"bash {ENTRY}",
        lambda: (NODE,),
        f"{ENTRY} might hold `exec python3 main.py` or `exec node main.js`.",
    ),
    "python": Language("Python", "main.py", "", "python3 main.py", lambda: ()),
    "javascript": Language("JavaScript", "main.js", "", "node main.js", lambda: (NODE,)),
    "typescript": Language(
        "TypeScript",
        "main.ts",
        "tsc --target es2020 --lib es2021,dom --module commonjs --skipLibCheck "
        "--outDir /tmp/build main.ts",
        "node /tmp/build/main.js",
        _typescript,
        "Node's types are not installed, so write `declare const require: any;` to use it.",
    ),
    "go": Language(
        "Go",
        "main.go",
        "CGO_ENABLED=0 go build -buildvcs=false -o /tmp/main .",
        "/tmp/main",
        _go,
        "It needs a `go.mod`. Run `go version` to see which features you have.",
    ),
    "rust": Language(
        "Rust", "main.rs", "rustc --edition 2021 -o /tmp/main main.rs", "/tmp/main", _rust, _NO_JSON
    ),
    "java": Language(
        "Java",
        "Main.java",
        "javac -encoding UTF-8 -d /tmp/build $(find . -name '*.java')",
        "java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp /tmp/build Main",
        _java,
        _NO_JSON,
    ),
    "cpp": Language(
        "C++",
        "main.cpp",
        "g++ -std=c++20 -o /tmp/main $(find . -name '*.cpp')",
        "/tmp/main",
        _cpp,
        _NO_JSON,
    ),
    "ruby": Language("Ruby", "main.rb", "", "ruby --disable-gems main.rb", _ruby),
    "php": Language(
        "PHP",
        "main.php",
        "",
        "php -n -d memory_limit=-1 main.php",
        _php,
        "Only the built-in extensions are loaded: count on JSON and PCRE, not mbstring or ctype.",
    ),
}
