"""Readings, pages and visitors kept in order, each with enough items to need several blocks."""

from sortedcollections import IndexableDict, IndexableSet, NearestDict

SIZE = 4096
READINGS = NearestDict({n * 256: n for n in range(SIZE)})
PAGES = IndexableDict((n * 7919, n) for n in range(SIZE))
ONLINE = IndexableSet(n * 256 for n in range(SIZE))


def numbers(rng, count, bits):
    return list(map(rng.getrandbits, [bits] * count))


def workload_nearest_reading(rng):
    return [READINGS[moment] for moment in numbers(rng, 800, 20)]


def workload_readings_in_a_window(rng):
    return [
        READINGS.bisect_right(start + 3600) - READINGS.bisect_left(start)
        for start in numbers(rng, 700, 20)
    ]


def workload_sample_pages(rng):
    keys = PAGES.keys()
    return [PAGES.index(keys[place]) for place in numbers(rng, 600, 12)]


def workload_come_and_go(rng):
    visitors, places = [number | 1 for number in numbers(rng, 400, 20)], []
    for visitor in visitors:
        ONLINE.add(visitor)
        places.append(ONLINE.index(visitor))
    for visitor in visitors:
        ONLINE.discard(visitor)
    return places


def workload_new_sensor(rng):
    moments, readings = numbers(rng, 900, 20), NearestDict()
    for moment in moments:
        readings[moment] = moment % 100
    return [readings.popitem(0)[1] for _ in range(len(readings))]
