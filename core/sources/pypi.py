"""Releases on PyPI, found through the simple index API, which every mirror has."""

import hashlib
import html.parser
import os
import urllib.parse
from dataclasses import dataclass
from typing import Annotated

from packaging import utils
from packaging.version import InvalidVersion, Version
from pydantic import StringConstraints

from teamgym.errors import InfrastructureError, TaskError, unknown
from teamgym.folders import File
from teamgym.schema import Model
from teamgym.sources import archives, download

Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class Release(Model):
    """One file of a release, pinned by its hash."""

    name: str
    version: str
    sha256: Sha256
    wheel: bool = False
    """Whether the file is the pure-Python wheel rather than the source archive."""

    def __str__(self) -> str:
        return f"{self.name}=={self.version}"

    def files(self) -> dict[str, File]:
        """The release's files. It is downloaded once, and never run or built on the host."""
        data = download.fetch(str(self), self.sha256, self._locate)
        return archives.unpack(f"{self}.whl" if self.wheel else str(self), data)

    def _locate(self) -> str:
        try:
            candidates = _candidates(self.name, self.version, self.wheel)
        except TaskError as error:
            raise InfrastructureError(f"Cannot download {self}: {error}") from None
        return max(candidates, key=lambda link: link.sha256 == self.sha256).url


@dataclass(frozen=True)
class Link:
    """A file that the index lists."""

    filename: str
    version: Version
    url: str
    sha256: str


def index_url() -> str:
    names = ("TEAMGYM_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL")
    return next(filter(None, map(os.environ.get, names)), "https://pypi.org/simple").rstrip("/")


def pin(requirement: str, *, wheel: bool = False) -> Release:
    """Pin `name==version` to the hash of its source archive, or of its pure-Python wheel."""
    name, separator, version = map(str.strip, requirement.partition("=="))
    if not (name and separator and version):
        raise TaskError(f"{requirement!r} must be name==version, such as cachetools==5.5.0.")
    link = _candidates(name, version, wheel)[0]
    sha256 = link.sha256 or hashlib.sha256(download.get(link.url)[0]).hexdigest()
    return Release(name=utils.canonicalize_name(name), version=version, sha256=sha256, wheel=wheel)


def links(name: str) -> list[Link]:
    """Every wheel and source archive of a project."""
    try:
        project = utils.canonicalize_name(name, validate=True)
        page, address = download.get(f"{index_url()}/{project}/", "text/html")
    except (LookupError, utils.InvalidName):
        raise TaskError(f"The package index has no project {name!r}.") from None
    anchors = _Anchors()
    anchors.feed(page.decode(errors="replace"))
    found = []
    for target in anchors.targets:
        url, fragment = urllib.parse.urldefrag(urllib.parse.urljoin(address, target))
        filename = urllib.parse.unquote(urllib.parse.urlsplit(url).path.rpartition("/")[2])
        wheel = filename.endswith(".whl")
        try:
            parsed = (utils.parse_wheel_filename if wheel else utils.parse_sdist_filename)(filename)
        except ValueError:
            continue  # Eggs and installers.
        found.append(Link(filename, parsed[1], url, fragment.partition("sha256=")[2]))
    return found


def _candidates(name: str, version: str, wheel: bool) -> list[Link]:
    listed = links(name)
    try:
        release = [link for link in listed if link.version == Version(version)]
    except InvalidVersion:
        release = []
    if not release:
        raise TaskError(unknown(f"{name} version", version, {str(link.version) for link in listed}))
    endings = ("py3-none-any.whl",) if wheel else (".tar.gz", ".zip")
    found = [link for link in release if link.filename.endswith(endings)]
    if not found:
        kind = "pure-Python wheel" if wheel else "source archive"
        raise TaskError(f"{name}=={version} has no {kind}.")
    return found


class _Anchors(html.parser.HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.targets: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (target := dict(attrs).get("href")):
            self.targets.append(target)
