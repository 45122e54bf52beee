NAMES = [
    *("run7", "Run07", "run007", "run1,200", "run-3", "run2.5", "run2.25", "12b", "3b", "-4"),
    *("été1", "eu1", "Zed", "ete2", "w1e2", "w30"),
]
MODES = [None, None, ["signed"], ["decimals"], ["numbers_last"], ["group_letters"], ["ignore_case"]]


@cases(45)
def mixtures(do, random):
    modes = random.choice(MODES)
    options = {"reverse": random.random() < 0.3} | ({"modes": modes} if modes else {})
    items = random.sample(NAMES, 7) + random.choice([[], [], [None]])
    random.choice([do.sort, do.order])(items, **options)
