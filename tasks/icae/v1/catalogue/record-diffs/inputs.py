def record(random):
    fields = {
        "name": random.choice(["Ann", "Bo", None]),
        "tags": random.sample(["a", "b", "c", "d"], random.randint(1, 4)),
        "home": {
            "zip": random.choice([1, 2]),
            "rev": random.choice([1, 2]),
            **random.choice([{}, {"z": 0, "flat": 3}]),
        },
        "temp": random.choice([20.5, 20.5005, 20.51]),
        "active": random.choice([True, 1]),
        "rev": random.choice([1, 2]),
    }
    return dict(random.sample(sorted(fields.items()), 5))


@cases(25)
def whole_records(do, random):
    do.compare(record(random), record(random), **random.choice([{}, {"ignore": ["rev"]}]))


@cases(1)
def several_changes(do, random):
    changes = [
        ["change", "n", [1, 2]],
        ["remove", "t", [[1, "b"], [0, "a"]]],
        ["add", "", [["k", 1]]],
    ]
    do.invert(changes)
    do.undo(changes, {"n": 2, "t": ["c"], "k": 1})
    do.undo(changes, {"n": 5, "t": ["c", "d"]})
