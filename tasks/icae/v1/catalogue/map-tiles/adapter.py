import mercantile

LIMIT = 85.0511
STEPS = {"N": (0, -1), "S": (0, 1), "E": (1, 0), "W": (-1, 0)}
QUARTERS = {"clockwise": "0123", "rows": "0132", "columns": "0312", "rising": "3201"}


def _turned(tile):
    """Between the package's rows and the user's, in either direction."""
    if tile is None or RULES.rows == "down":
        return tile
    x, y, zoom = tile
    return mercantile.Tile(x, 2**zoom - 1 - y, zoom)


def _refuse(condition):
    if condition:
        raise ValueError("refused by a rule")


def tile_at(lng, lat, zoom):
    _refuse(abs(lng) > 180 and RULES.longitude == "error")
    if (abs(lng) > 180 and RULES.longitude == "wrapped") or (
        lng == 180 and RULES.date_line == "first"
    ):
        lng = (lng + 180) % 360 - 180
    if abs(lat) > LIMIT and RULES.poles != "pole":
        _refuse(RULES.poles == "error")
        if RULES.poles == "null":
            return None
        lat = max(-89, min(89, lat))
    return _turned(mercantile.tile(lng, lat, zoom))


def cover(box, zooms):
    west, south, east, north = box
    spans = [(west, east)]
    if west > east:
        _refuse(RULES.crossing == "error")
        halves = [(-180, east), (west, 180)]
        spans = {"east_first": halves, "west_first": halves[::-1], "swapped": [(east, west)]}[
            RULES.crossing
        ]
    if RULES.zoom_order != "given":
        zooms = sorted(zooms, reverse=RULES.zoom_order == "falling")
    scans = {"columns": lambda t: t, "rows": lambda t: (t.y, t.x), "rising": lambda t: (-t.y, t.x)}
    tiles = [
        _turned(tile)
        for left, right in spans
        for zoom in zooms
        for tile in sorted(mercantile.tiles(left, south, right, north, zoom), key=scans[RULES.scan])
    ]
    return list(dict.fromkeys(tiles)) if RULES.crossing == "west_first" else tiles


def enclosing(box):
    return _turned(mercantile.bounding_tile(*box))


def parent(tile, zoom=None):
    if tile[2] == 0:
        _refuse(RULES.root_parent == "error")
        return tile if RULES.root_parent == "itself" else None
    if zoom == tile[2] and RULES.same_zoom == "both":
        return tile
    zoom = max(0, tile[2] - int(RULES.levels)) if zoom is None else zoom
    return _turned(mercantile.parent(_turned(tile), zoom=zoom))


def children(tile, zoom=None):
    zoom = tile[2] + int(RULES.levels) if zoom is None else zoom
    _refuse(zoom < tile[2] or (zoom == tile[2] and RULES.same_zoom == "neither"))
    tiles = [_turned(tile)]
    for _ in range(zoom - tile[2]):
        order = QUARTERS[RULES.children_order]
        tiles = [mercantile.children(each)[int(n)] for each in tiles for n in order]
    return list(map(_turned, tiles))


def neighbours(tile):
    x, y, zoom = _turned(tile)
    on_grid, found = mercantile.neighbors(x, y, zoom), []
    for direction in RULES.neighbours.split():
        across, down = map(sum, zip(*(STEPS[letter] for letter in direction), strict=True))
        other = (x + across, y + down, zoom)
        wrapped = (other[0] % 2**zoom, *other[1:])
        if RULES.map_edge == "wrapped":
            if 0 <= other[1] < 2**zoom and wrapped not in [*found, (x, y, zoom)]:
                found.append(wrapped)
        elif other in on_grid or RULES.map_edge == "null":
            found.append(other if other in on_grid else None)
    return list(map(_turned, found))
