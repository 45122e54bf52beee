@cases(16, "native")
def everyday(do, random):
    items = random.sample(range(50), 4)
    edit = {"op": random.choice(["add", "replace"]), "path": f"/list/{random.randint(1, 3)}"}
    do.apply({"list": items}, [edit | {"value": "new"}])
