import mimeparse

FIELDS = ("type", "subtype", "parameters")


def parse_type(text):
    return dict(zip(FIELDS, mimeparse.parse_mime_type(text), strict=True))


def parse_range(text):
    return dict(zip(FIELDS, mimeparse.parse_media_range(text), strict=True))


def _entries(header):
    entries = []
    for text in filter(str.strip, header.split(",")):
        try:
            entries.append(mimeparse.parse_media_range(text))
        except mimeparse.MimeTypeParseException:
            if RULES.bad_entry == "error":
                raise
            if RULES.bad_entry == "all":
                entries.append(mimeparse.parse_media_range("*/*"))
    return entries


def weights(types, header):
    return {name: mimeparse.quality_parsed(name, _entries(header)) for name in types}


def choose(offers, header):
    entries = _entries(header)

    def rank(offer):
        own = float(mimeparse.parse_mime_type(offer)[2].get("q", 1))
        weight, fitness = mimeparse.quality_and_fitness_parsed(offer.partition(";q=")[0], entries)
        specific = {"most": 1, "ignored": 0, "least": -1}[RULES.ranking] * round(fitness)
        if RULES.offer_q == "product":
            return round(weight * own, 9), specific, 0
        return weight, specific, own if RULES.offer_q == "tie" else 0

    if max(weights(offers, header).values()) <= float(RULES.too_low):
        return {"empty": "", "first": offers[0], "last": offers[-1]}[RULES.no_match]
    order = {"last": offers[::-1], "first": offers, "alphabet": sorted(offers)}[RULES.final_tie]
    return max(order, key=rank)
