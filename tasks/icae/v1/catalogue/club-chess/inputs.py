OPENINGS = [
    "e2e4 e7e5 g1f3 b8c6 f1c4 g8f6 e1g1",
    "e2e4 d7d5 e4d5 d8d5 b1c3 d5e5 f1e2",
    "f2f3 e7e5 g2g3 b8c6 g3g4 d8h4",
    "d2d4 d7d5 g1f3 g8f6 b1d2 b8d7 c2c4 d5c4",
    "e2e4 e7e6 e4e5 d7d5 e5d6 f8d6",
    "a2a4 b7b5 a4b5 h7h5 g2g4",
]
# A position, squares worth a look, and ways to go on.
STUDIES = {
    "r3k2r/p6p/8/8/8/8/P6P/R3K2R w KQkq - 0 20": ("e1 a1", ["e1c1 e8g8", "e1g1", "a1b1 e8c8"]),
    "r3k2r/p2p3p/8/8/2B5/8/P6P/R3K2R w KQkq - 0 20": ("c4 h1", ["c4b5 a7a6 b5d7 e8d7 e1g1"]),
    "4k3/1r5p/8/8/8/8/7P/R3K2R b KQ - 0 20": ("b7", ["b7e7 a1a2", "b7e7 e1d1"]),
    "4k3/7p/8/b7/8/2N5/2P4P/R3K2R b KQ - 0 20": ("a5", ["a5c3 e1d1"]),
    "4k3/7p/1b6/8/8/8/2P4P/1N2K2R b K - 0 20": ("b6", ["b6a5 c2c3 h7h6 e1g1"]),
    "1n2k3/P6p/8/8/8/8/7P/4K3 w - - 0 30": ("a7", ["a7a8", "a7b8q", "a7a8n"]),
    "4k3/P6p/8/8/8/8/7P/3QK3 w - - 0 30": ("a7 d1", ["a7a8", "a7a8q", "a7a8r"]),
    "4k3/3p3p/8/4P3/8/8/7P/4K3 b - - 0 9": ("d7 h7", ["d7d5 e5d6", "d7d5 e5e6"]),
    "7k/7p/5K1P/8/8/8/8/6R1 w - - 0 40": ("g1 f6", ["f6f7", "g1g7", "g1g8 h8g8"]),
    "4k3/8/8/8/8/8/3r4/2B1K3 w - - 0 50": ("c1 e1", ["c1d2", "e1d2"]),
    "4k1n1/8/8/8/8/8/3r4/2B1K3 w - - 0 50": ("e1", ["c1d2", "e1d2 g8f6"]),
    "4k3/8/8/8/8/8/3r4/R3K3 w - - 0 50": ("a1", ["e1d2 e8e7"]),
    "4k3/7p/8/8/8/8/7P/R3K3 w - - 0 30": ("a1", ["a1a8 e8e7 a8a7 e7e6 a7a6 e6e5"]),
    "4k3/7p/8/8/8/8/7P/R3K3 w - - 38 60": ("h2", ["a1b1 e8d8 b1c1"]),
    "4k3/7p/8/8/8/8/7P/R3K3 w - - 58 60": ("e1", ["h2h3 e8d8", "a1b1"]),
    "4k3/7p/8/8/8/8/7P/R3K3 w - - 98 90": ("e1", ["a1b1"]),
}


def play(do, moves, game=1):
    for move in moves:
        do.play(game, move)


@cases(1, "public")
def first_steps(do, random):
    do.start("ann", "Bo")
    do.moves(1, "e2")
    do.play(1, "e2e4", 12)
    do.clocks(1)
    do.position(1)
    do.board(1)
    do.lead(1)
    do.record(1)
    do.take_back(1)
    do.offer(1, "white")
    do.result(1)
    do.resign(1, "black")
    do.table()


@cases(70, "native")
def openings(do, random):
    do.start("Ann", "Bo")
    moves = random.choice(OPENINGS).split()
    play(do, moves[: random.randint(2, len(moves))])
    random.choice([do.record, do.record, do.position, do.board, do.lead, do.moves])(1)


@cases(150)
def studies(do, random):
    position = random.choice(list(STUDIES))
    squares, lines = STUDIES[position]
    do.start("Ann", "Bo", position)
    if random.random() < 0.5:
        do.moves(1, random.choice(squares.split()))
    play(do, random.choice(lines).split())
    do.result(1)
    if random.random() < 0.4:
        random.choice([do.lead, do.position])(1)


@cases(8)
def shuffling(do, random):
    do.start("Ann", "Bo", "4k3/7p/8/8/8/8/7P/4K3 w - - 0 9")
    there = random.choice("df")
    play(do, (f"e1{there}1 e8d8 {there}1e1 d8e8 " * 2).split()[: random.choice([4, 5, 8])])
    do.result(1)


@cases(12)
def mistakes(do, random):
    do.start("Ann", "Bo")
    play(do, random.sample(["e2e5", "e1e2", "d2d4", "e7e5", "d2d4", "c1c3"], 3))
    do.clocks(1)
    do.result(1)


@cases(20, "native")
def timing(do, random):
    do.start(
        "Ann",
        "Bo",
        random.choice(["4k3/4p3/8/8/8/8/3PP3/4K3 w - - 0 9", "4k3/3pp3/8/8/8/8/4P3/4K3 w - - 0 9"]),
    )
    do.play(1, "e2e3", random.choice([3, 40, 300, 305, 600, 900, 1000]))
    do.play(1, "e7e6", random.choice([8, 20]))
    do.clocks(1)
    do.result(1)


@cases(14)
def second_thoughts(do, random):
    do.start("Ann", "Bo")
    for move in ["e2e3", "e7e6", "d2d3", "d7d6", "c2c3", "c7c6", "f2f3"][
        : random.choice([3, 6, 7])
    ]:
        do.play(1, move, random.choice([10, 25]))
    for _ in range(random.randint(1, 3)):
        do.take_back(1)
    do.clocks(1)


@cases(14)
def offers(do, random):
    do.start("Ann", "Bo")
    moves, before = ["e2e3", "e7e6", "d2d3", "d7d6", "c2c3", "c7c6"], random.choice([0, 2, 4])
    play(do, moves[:before])
    do.offer(1, "white")
    play(do, moves[before : before + random.randint(0, 2)])
    do.offer(1, "black")
    do.record(1)


@cases(22, "native")
def league(do, random):
    for game in range(1, 5):
        do.start(*random.sample(["Ann", "Bo", "Cy", random.choice(["Di", "Di", "dI"])], 2))
        do.resign(game, random.choice(["white", "black"]))
    do.table()


PUZZLES = [
    "6k1/5ppp/8/8/1b6/8/3N1PPP/R3K3 w - - 0 30",
    "3r2k1/5ppp/8/3Q4/8/2n5/5PPP/3R2K1 w - - 0 30",
    "4rk2/3p1p2/5N2/8/8/8/4B3/4K2R w - - 0 30",
    "6rk/6pp/8/4N3/8/8/1B6/4K3 w - - 0 30",
]


def entries(do, random, count):
    names = ["Ann", "Bo", "Cy", "Di", "Ed"][:count]
    for name in names:
        do.enter(name, *random.choice([[], [random.randrange(900, 1700, 35)], [1100], [1350]]))
    return names


def games(do, random, names, count):
    pairs = [[one, other] for one in names for other in names if one < other]
    for pair in random.sample(pairs, count):
        do.score(*random.sample(pair, 2), random.choice(["1-0", "0-1", "1/2"]))


@cases(1, "public")
def newsletter(do, random):
    do.start("Ann", "Bo", PUZZLES[0])
    do.attackers(1, "d2", "black")
    do.pinned(1, "white")
    do.mates(1)
    do.enter("Ann", 1300)
    do.enter("Bo", 1100)
    do.round_robin()
    do.pair()
    do.score("Ann", "Bo", "1-0")
    do.standings()
    do.ratings()


@cases(10)
def puzzles(do, random):
    do.start("Ann", "Bo", random.choice(PUZZLES))
    do.attackers(
        1, random.choice(["d1", "d5", "e8", "f7", "g8", "h7"]), random.choice(["white", "black"])
    )
    do.pinned(1, random.choice(["white", "black"]))
    do.mates(1)


@cases(8, "native")
def round_robins(do, random):
    entries(do, random, random.randint(3, 5))
    do.round_robin()


@cases(22, "native")
def swiss_rounds(do, random):
    games(do, random, entries(do, random, random.choice([4, 5, 5])), random.randint(0, 3))
    do.pair()
    random.choice([do.pair, do.standings])()


@cases(18)
def new_ratings(do, random):
    games(do, random, entries(do, random, 3), 3)
    random.choice([do.ratings, do.ratings, do.standings])()
