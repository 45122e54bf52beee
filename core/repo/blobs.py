"""Files' contents in a repository. Hashing and inflating them is most of a small publish."""

import pygit2

_LARGEST, _MOST_REMEMBERED = 256 << 10, 1 << 20


class Blobs:
    """Reads and writes blobs, and remembers recent small ones."""

    def __init__(self, repository: pygit2.Repository) -> None:
        self._git = repository
        self._ids: dict[bytes, pygit2.Oid] = {}
        self._contents: dict[pygit2.Oid, bytes] = {}
        self._remembered = 0
        self.written: dict[pygit2.Oid, int] = {}
        """The size of each blob that was written."""

    def write(self, data: bytes) -> pygit2.Oid:
        """Store `data`, and return its id."""
        if (blob := self._ids.get(data)) is None:
            blob = self._git.create_blob(data)
            self.written[blob] = len(data)
            self._remember(blob, data)
        return blob

    def read(self, blob: pygit2.Oid) -> bytes:
        """The contents of the blob with this id."""
        if (data := self._contents.get(blob)) is None:
            data = self._git[blob].read_raw()
            self._remember(blob, data)
        return data

    def _remember(self, blob: pygit2.Oid, data: bytes) -> None:
        if len(data) > _LARGEST:
            return
        if self._remembered > _MOST_REMEMBERED:
            self._ids, self._contents, self._remembered = {}, {}, 0
        self._ids[data], self._contents[blob] = blob, data
        self._remembered += len(data) + 300  # About 300 bytes go on the dictionaries' entries.
