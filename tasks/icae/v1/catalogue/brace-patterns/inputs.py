@cases(45, "native")
def everyday(do, random):
    low, sites = random.randint(1, 9), random.sample(["web", "db", "app", "log", "mq"], 2)
    step = random.choice(["", "", "..2", "..3"])
    do.expand(f"{{{','.join(sites)}}}-{{{low}..{low + random.randint(1, 5)}{step}}}")
