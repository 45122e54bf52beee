CELLS = ["Hat", " Cap", "Red sock ", "007", "+5", "2.50", "yes", "TRUE", "", '"a, b"', "1e2", "F"]


@cases(30)
def uploads(do, random):
    delimiter, end = random.choice(",,;|\t:"), random.choice(["\n", "\n", "\r\n"])
    rows = [random.choice([["Sku", "Name", "Size"], ["Sku", "Tag", "Tag"]])]
    rows += [random.sample(CELLS, random.choice([3, 3, 3, 2, 4])) for _ in range(2)]
    lines = [delimiter.join(row) for row in rows]
    options = {"typed": True} if random.random() < 0.5 else {}
    if random.random() < 0.3:
        lines.insert(1, random.choice(["# old", "// old", "% old"]))
        options["comments"] = True
    if delimiter != "," and any('"' in line for line in lines):
        options["delimiter"] = delimiter
    text = end.join(lines) + random.choice(["", end])
    random.choice([do.read_rows, do.read_records])(text, options)


@cases(8)
def downloads(do, random):
    values = ["Hat", "Red sock", "=1+1", "-x", 3, 2.5, True, None]
    keys = random.sample(["sku", "name", "Size"], 3)
    rows = [dict(zip(keys, random.sample(values, 3), strict=True)) for _ in range(2)]
    do.write(rows, {"defuse": True})
