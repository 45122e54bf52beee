import inflection


def camel(text, upper=None):
    words = text.split("_")
    if RULES.camel_rest == "lower":
        words = [word.lower() for word in words]
    words = [word.upper() if len(word) <= int(RULES.short_word) else word for word in words]
    upper = RULES.upper_default if upper is None else upper
    if not upper and RULES.lower_start == "word":
        words[0] = words[0].lower()
    return inflection.camelize("_".join(words), upper)


def snake(text):
    return inflection.underscore(text)


def label(text):
    words = inflection.humanize(text)
    if RULES.label_case != "sentence":
        words = getattr(words, RULES.label_case)()
    suffixes = {"removed": "", "capitals": " ID", "number": " no.", "sign": " #"}
    return words + (suffixes[RULES.id_suffix] if text.endswith("_id") else "") + RULES.label_end


def slug(text, separator="-"):
    whole = inflection.parameterize(text, separator)
    return whole[: int(RULES.slug_length) or None].removesuffix(separator)


def rank(number):
    if number > 0:
        return f"{number:,}".replace(",", RULES.thousands) + inflection.ordinal(number)
    if RULES.negative == "error":
        raise ValueError("not a position")
    others = {"plain": str(number), "unranked": "unranked"}
    return others.get(RULES.negative, inflection.ordinalize(number))
