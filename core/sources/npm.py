"""Releases on npm, pinned and cached like those on PyPI."""

import hashlib
import json
import os
import re

from teamgym.errors import InfrastructureError, TaskError, unknown
from teamgym.sources import download, pypi

_NAME = re.compile(r"(@[\w.-]+/)?\w[\w.-]*")


class Release(pypi.Release):
    """A release's tarball, pinned by its hash."""

    def _locate(self) -> str:
        try:
            return _tarball(self.name, self.version)
        except TaskError as error:
            raise InfrastructureError(f"Cannot download {self}: {error}") from None


def registry_url() -> str:
    """The npm registry's address: that of the first variable to be set, or npm's own."""
    names = ("TEAMGYM_NPM_REGISTRY", "NPM_CONFIG_REGISTRY", "npm_config_registry")
    default = "https://registry.npmjs.org"
    return next(filter(None, map(os.environ.get, names)), default).rstrip("/")


def pin(requirement: str) -> Release:
    """Pin `name==version` to the hash of its tarball.

    Raises:
        TaskError: The requirement is malformed, or the registry has no such release.
        InfrastructureError: The registry can't be reached.
    """
    name, separator, version = map(str.strip, requirement.partition("=="))
    if not (name and separator and version):
        raise TaskError(f"{requirement!r} must be name==version, such as minimist==1.2.8.")
    data, _ = download.get(_tarball(name, version))
    return Release(name=name, version=version, sha256=hashlib.sha256(data).hexdigest())


def _tarball(name: str, version: str) -> str:
    if not _NAME.fullmatch(name):
        raise TaskError(f"{name!r} is not the name of an npm package.")
    address = f"{registry_url()}/{name.replace('/', '%2f')}"
    try:
        page, _ = download.get(address, "application/vnd.npm.install-v1+json, application/json")
    except LookupError:
        raise TaskError(f"The npm registry has no package {name!r}.") from None
    try:
        tarballs = {
            key: item["dist"]["tarball"] for key, item in json.loads(page)["versions"].items()
        }
    except (ValueError, LookupError, TypeError):
        raise InfrastructureError(f"The npm registry's page for {name} is not readable.") from None
    if version not in tarballs:
        raise TaskError(unknown(f"{name} version", version, tarballs))
    return str(tarballs[version])
