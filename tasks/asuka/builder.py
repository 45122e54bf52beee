"""From a workspace to the files that the browser is served."""

import base64
import json
import platform
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from teamgym import cache, folders
from teamgym.errors import InfrastructureError
from teamgym.sandbox import Backend, Limits, Mount, Sandbox, Spec
from teamgym.sandbox.sandbox import source_digest
from teamgym.sandbox.spec import MEGABYTE
from teamgym.schema import Model, read_document
from teamgym.sources.npm import Release
from teamgym.tasks.asuka import programs
from teamgym.tasks.asuka.browser import Site

MAX_SITE_MB = 20
_BUILD_SECONDS = 300
_NEEDS_BUILD = (".jsx", ".tsx", ".ts")
_LOCK, _SCRIPT = (Path(__file__).with_name(name) for name in ("toolchain.toml", "build.mjs"))


class Toolchain(Model):
    """The pinned npm packages of Vite and React: for any processor, and for each kind."""

    format: Literal[1]
    any: tuple[Release, ...]
    x86_64: tuple[Release, ...]
    aarch64: tuple[Release, ...]


class BuildError(Exception):
    """The app can't be opened, and the message says why."""


def identity() -> str:
    """A hash that changes when the toolchain or its configuration does."""
    return source_digest((_LOCK, _SCRIPT))


def build(backend: Backend, files: Mapping[str, bytes], limits: Limits | None = None) -> Site:
    """Plain files are served as they are. JSX or TypeScript goes through Vite, in a sandbox."""
    if "index.html" not in files:
        raise BuildError("There is no index.html at the top of the workspace.")
    site = dict(files)
    site |= {path[7:]: data for path, data in files.items() if path.startswith("public/")}
    site["index.html"] = files["index.html"]
    if sum(map(len, files.values())) > MAX_SITE_MB * MEGABYTE:
        raise BuildError(f"The app's files come to more than {MAX_SITE_MB} MB.")
    if any(path.endswith(_NEEDS_BUILD) for path in files):
        site |= _vite(backend, files, limits or Limits())
    return site


def toolchain() -> Path:
    """The folder of Vite and its packages, which are downloaded at the first call."""
    return cache.entry("vite", cache.digest(identity(), platform.machine()), _install)


def _vite(backend: Backend, files: Mapping[str, bytes], limits: Limits) -> Site:
    toolset, node = programs.node()
    spec = Spec(mounts=(node, Mount(toolchain(), "/opt/vite")), toolsets=(toolset,), limits=limits)
    with Sandbox(backend, spec) as sandbox:
        sandbox.load({path: folders.File(data) for path, data in files.items()})
        done = sandbox.run(
            f"{programs.NODE} /opt/vite/build.mjs",
            timeout=_BUILD_SECONDS,
            report_bytes=2 * MAX_SITE_MB * MEGABYTE,
        )
    if not done.ok:
        limit = f"It passed its limit on {done.stopped}." if done.stopped else ""
        raise BuildError(f"The build failed. {limit or done.output.strip()[:2000]}")
    try:
        return {path: base64.b64decode(data) for path, data in json.loads(done.report).items()}
    except ValueError:
        raise BuildError(f"The built app comes to more than {MAX_SITE_MB} MB.") from None


def _install(folder: Path) -> None:
    lock = read_document(_LOCK, Toolchain)
    native = {"x86_64": lock.x86_64, "aarch64": lock.aarch64}.get(platform.machine())
    if native is None:
        raise InfrastructureError(
            f"Vite is pinned for x86_64 and aarch64, not {platform.machine()}."
        )
    for release in (*lock.any, *native):
        folders.write_files(folder / "node_modules" / release.name, release.files())
    (folder / _SCRIPT.name).write_bytes(_SCRIPT.read_bytes())
