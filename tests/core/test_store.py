"""The store of commits."""

from teamgym.folders import File
from teamgym.repo import Origin, Store


def test_a_store_reads_each_of_many_origins():
    origins = [Origin({"number": File(b"%d" % number)}) for number in range(30)]
    store = Store(origins)
    assert len({store.tree(origin.commit) for origin in origins}) == len(origins)
    store.close()
