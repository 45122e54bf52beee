import mercantile


def tile_at(lng, lat, zoom):
    return mercantile.tile(lng, lat, zoom)


def cover(box, zooms):
    return list(mercantile.tiles(*box, zooms))


def enclosing(box):
    return mercantile.bounding_tile(*box)


def parent(tile, zoom=None):
    return mercantile.parent(tile, zoom=zoom)


def children(tile, zoom=None):
    return mercantile.children(tile, zoom=zoom)


def neighbours(tile):
    return mercantile.neighbors(tile)
