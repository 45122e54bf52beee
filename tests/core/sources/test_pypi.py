import base64
import datetime
import hashlib
import http.server
import io
import json
import subprocess
import sys
import tarfile
import threading
import time
import zipfile

import pytest

from teamgym import InfrastructureError, TaskError
from teamgym.envs import asyncode_v0
from teamgym.sources import archives, environments, pypi


def tar(*members):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, kind in members:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, "/etc/passwd"
            archive.addfile(info)
    return stream.getvalue()


ARCHIVE = tar(("demo-1.0/demo.py", tarfile.REGTYPE))
RELEASE = pypi.Release(name="demo", version="1.0", sha256=hashlib.sha256(ARCHIVE).hexdigest())


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A package index with one release, and an empty cache."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            name = "demo-1.0.tar.gz"
            page = f'<a href="../../files/{name}#sha256={RELEASE.sha256}">{name}</a>'.encode()
            body = {"/simple/demo/": page, "/files/demo-1.0.tar.gz": server.archive}.get(self.path)
            if "json" in self.headers["Accept"] and server.json:
                body = json.dumps(server.json).encode()
            status = server.status if body else 404
            if self.headers["Authorization"] != f"Basic {base64.b64encode(b'me:secret').decode()}":
                status = 401
            if time.monotonic() < server.busy_until:
                status = 429
            self.send_response(status)
            if status == 429:
                self.send_header("Retry-After", "2")
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.archive, server.status = [], ARCHIVE, 200
        server.busy_until, server.json = 0, None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv(
            "TEAMGYM_INDEX_URL", f"http://me:secret@127.0.0.1:{server.server_port}/simple"
        )
        monkeypatch.setenv("TEAMGYM_CACHE", str(tmp_path / "a cäche"))
        yield server
        server.shutdown()


def test_a_release_is_pinned_fetched_once_and_then_works_offline(index):
    assert pypi.pin("Demo==1.0") == RELEASE
    assert list(RELEASE.files()) == ["demo.py"]
    index.status = 500
    assert list(RELEASE.files()) == ["demo.py"]


@pytest.mark.parametrize(
    ("fault", "said"), [({"archive": b"other"}, "is pinned"), ({"status": 503}, "503")]
)
def test_a_failed_download_is_named_and_leaves_the_cache_sound(index, fault, said):
    vars(index).update(fault)
    with pytest.raises(InfrastructureError, match=said) as error:
        RELEASE.files()
    assert "secret" not in str(error.value)
    index.archive, index.status = ARCHIVE, 200
    assert list(RELEASE.files()) == ["demo.py"]


@pytest.mark.parametrize(
    ("requirement", "said"),
    [("demo==1.1", "Did you mean '1.0'"), ("other==1", "no project"), ("demo", "name==version")],
)
def test_a_release_that_does_not_exist_is_named(index, requirement, said):
    with pytest.raises(TaskError, match=said):
        pypi.pin(requirement)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pip/pip.conf", "[global]\nindex-url = {}\n"),
        (
            "uv/uv.toml",
            '[[index]]\nurl = "http://unused.invalid"\n[[index]]\nurl = "{}"\ndefault = true',
        ),
        ("uv/uv.toml", '[pip]\nindex-url = "{}"'),
    ],
)
def test_the_index_and_login_of_pip_or_uv_are_used(index, tmp_path, monkeypatch, path, text):
    for name in ("TEAMGYM_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / path).parent.mkdir()
    (tmp_path / path).write_text(text.format(f"http://127.0.0.1:{index.server_port}/simple/"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with pytest.raises(InfrastructureError, match="401"):
        RELEASE.files()
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password secret")
    assert list(RELEASE.files()) == ["demo.py"]
    (tmp_path / path).write_text("index = 3")
    with pytest.raises(TaskError, match=path):
        pypi.pin("demo==1.0")


def test_a_busy_index_is_asked_again_when_it_says(index):
    pypi.pin("demo==1.0")
    index.busy_until = time.monotonic() + 1.9
    assert list(RELEASE.files()) == ["demo.py"]


def test_a_damaged_download_is_fetched_again(index, tmp_path):
    RELEASE.files()
    (cached,) = tmp_path.glob("*/entries/download/*/*/file")
    cached.write_bytes(tar(("demo-1.0/other.py", tarfile.REGTYPE)))
    assert list(RELEASE.files()) == ["demo.py"]


def test_a_release_has_a_date_if_the_index_gives_one(index):
    assert pypi.release_date(RELEASE) is None
    file = {"filename": "demo-1.0.tar.gz", "url": "x", "hashes": {"sha256": RELEASE.sha256}}
    files = [file | {"upload-time": "2024-05-06T07:08:09Z"}]
    index.json = {"meta": {"api-version": "1.1"}, "name": "demo", "files": files}
    assert pypi.release_date(RELEASE) == datetime.date(2024, 5, 6)


def test_a_released_lock_installs_for_python_3_14(tmp_path):
    lock = asyncode_v0.parallel_env("flask").task.manifest.lock
    (pin,) = (each for each in lock if each.startswith("markupsafe"))
    arguments = ["install", "-r", "-", "--target", str(tmp_path), "--python-version", "3.14"]
    with pytest.raises(TaskError, match=r"[Hh]ash"):
        environments._uv(arguments, [pin], TaskError)
    environments._uv(arguments, [environments._with_later_hashes(pin)], TaskError)
    assert list(tmp_path.glob("markupsafe/*-314-*.so"))


def test_eight_processes_on_a_cold_cache_download_once(index):
    script = f"from teamgym.sources.pypi import Release; assert list({RELEASE!r}.files())"
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(8)]
    assert [process.wait() for process in processes] == [0] * 8
    assert index.requests.count("/files/demo-1.0.tar.gz") == 1


@pytest.mark.parametrize("name", ["../outside", "/absolute", "top/../../outside"])
def test_an_archive_cannot_name_a_path_outside_itself(name):
    with pytest.raises(TaskError, match="outside its own folder"):
        archives.unpack("a", tar((name, tarfile.REGTYPE)))


def test_links_devices_and_git_folders_are_left_out():
    kinds = [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE, tarfile.CHRTYPE, tarfile.REGTYPE]
    members = [(f"top/{n}", kind) for n, kind in enumerate(kinds)]
    assert list(archives.unpack("a", tar(*members, ("top/.git/config", tarfile.REGTYPE)))) == ["4"]


def test_an_oversized_or_broken_archive_is_refused(monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 1000)
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(1001))
    with pytest.raises(TaskError, match="more than 1000 bytes"):
        archives.unpack("a", stream.getvalue())
    with pytest.raises(TaskError, match="not a readable archive"):
        archives.unpack("a", ARCHIVE[:30])
