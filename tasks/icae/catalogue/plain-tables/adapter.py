from tabulate import tabulate

KEYWORDS = {
    "style": "tablefmt",
    "missing": "missingval",
    "align": "colalign",
    "as_text": "disable_numparse",
    "numbered": "showindex",
}


def table(rows, headers=(), decimals=None, **options):
    keywords = {KEYWORDS[name]: value for name, value in options.items()}
    if decimals is not None:
        keywords["floatfmt"] = f".{decimals}f"
    return tabulate(rows, headers, **keywords).splitlines()


def records(items, **options):
    return table(items, "keys", **options)
