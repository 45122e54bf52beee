"""Releases on PyPI, found through the simple index API, which every mirror has."""

import datetime
import hashlib
import json
from dataclasses import dataclass
from typing import Annotated

from packaging import utils
from packaging.version import InvalidVersion, Version
from pydantic import StringConstraints

from teamgym.errors import InfrastructureError, TaskError, unknown
from teamgym.folders import File
from teamgym.schema import Model
from teamgym.sources import archives, download
from teamgym.sources.index_settings import index_url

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
        """The release's files. It is downloaded once, and never run or built on the host.

        Raises:
            InfrastructureError: The download failed, or has another hash.
        """
        data = download.fetch(str(self), self.sha256, self._locate)
        return archives.unpack(f"{self}.whl" if self.wheel else str(self), data)

    def _locate(self) -> str:
        try:
            candidates = _candidates(self.name, self.version, self.wheel)
        except TaskError as error:
            raise InfrastructureError(f"Cannot download {self}: {error}") from None
        matching = [link for link in candidates if link.sha256 == self.sha256]
        return (matching or candidates)[0].url  # An index need not list hashes.


@dataclass(frozen=True)
class Link:
    """A file that the index lists."""

    filename: str
    version: Version
    url: str
    sha256: str
    """Empty if the index doesn't give it."""


def pin(requirement: str, *, wheel: bool = False) -> Release:
    """Pin `name==version` to the hash of its source archive, or of its pure-Python `wheel`.

    Raises:
        TaskError: The requirement is malformed, or the index has no such file.
        InfrastructureError: The index can't be reached.
    """
    name, separator, version = map(str.strip, requirement.partition("=="))
    if not (name and separator and version):
        raise TaskError(f"{requirement!r} must be name==version, such as cachetools==5.5.0.")
    link = _candidates(name, version, wheel)[0]
    sha256 = link.sha256 or hashlib.sha256(download.get(link.url)[0]).hexdigest()
    return Release(name=utils.canonicalize_name(name), version=version, sha256=sha256, wheel=wheel)


def links(name: str) -> list[Link]:
    """Every wheel and source archive of the project `name`.

    Raises:
        TaskError: The index has no such project.
        InfrastructureError: The index can't be reached.
    """
    from pypi_simple import ProjectPage  # Slow to import, and a warm cache never needs it.

    try:
        project = utils.canonicalize_name(name, validate=True)
        page, address = download.get(f"{index_url()}/{project}/", "text/html")
    except (LookupError, utils.InvalidName):
        raise TaskError(f"The package index has no project {name!r}.") from None
    found = []
    for file in ProjectPage.from_html(project, page, base_url=address).packages:
        try:
            if file.filename.endswith(".whl"):
                version = utils.parse_wheel_filename(file.filename)[1]
            else:
                version = utils.parse_sdist_filename(file.filename)[1]
        except ValueError:
            continue  # Eggs and installers.
        found.append(Link(file.filename, version, file.url, file.digests.get("sha256", "")))
    return found


def release_date(release: Release) -> datetime.date | None:
    """The day on which a release's file was uploaded, or None if the index doesn't say.

    Raises:
        InfrastructureError: The index can't be reached.
    """
    from pypi_simple import ACCEPT_JSON_PREFERRED, ProjectPage

    address = f"{index_url()}/{utils.canonicalize_name(release.name)}/"
    try:
        page = ProjectPage.from_json_data(
            json.loads(download.get(address, ACCEPT_JSON_PREFERRED)[0])
        )
    except (LookupError, ValueError):  # Only the JSON form of an index has dates.
        return None
    for file in page.packages:
        if file.digests.get("sha256") == release.sha256 and file.upload_time:
            return file.upload_time.date()
    return None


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
