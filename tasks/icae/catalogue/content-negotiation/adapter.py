import mimeparse

FIELDS = ("type", "subtype", "parameters")


def parse_type(text):
    return dict(zip(FIELDS, mimeparse.parse_mime_type(text), strict=True))


def parse_range(text):
    return dict(zip(FIELDS, mimeparse.parse_media_range(text), strict=True))


def weights(types, header):
    return {name: mimeparse.quality(name, header) for name in types}


def choose(offers, header):
    return mimeparse.best_match(offers, header)
