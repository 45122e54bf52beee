def jobs(do, random, count=4, **more):
    choices = {
        "state": ["open", "Open", "done", "reopened", ...],
        "hours": [1, 2, 2, 7, ...],
        "tags": [["gas"], ["gas", "roof"], ["roof", "gas", "roof"], [], ...],
        "site": [{"floor": 2}, {"floor": "top"}, ...],
        **more,
    }
    rows = [
        {"_id": name} | {key: random.choice(values) for key, values in choices.items()}
        for name in "abcde"[:count]
    ]
    do.insert(
        "jobs", [{key: value for key, value in row.items() if value is not ...} for row in rows]
    )


@cases(1, "public")
def first_steps(do, random):
    do.insert("jobs", [{"state": "open", "note": None}])
    do.unique("jobs", "state")
    do.begin()
    do.update("jobs", {"state": "open"}, {"$set": {"hours": 2}})
    do.commit()
    do.find("jobs", {"hours": {"$gt": 1}})
    do.count("jobs", {})
    do.distinct("jobs", "state")
    do.aggregate("jobs", [{"$group": {"by": "state", "all": ["sum", "hours"]}}])
    do.begin()
    do.remove("jobs", {"hours": 2})
    do.rollback()


@cases(70, "native")
def queries(do, random):
    jobs(do, random, 5, note=["x", None, ...], parts=[[{"n": 1}, {"n": 5}], [{"n": 2}]])
    wanted = [
        *(
            {"state": "open"},
            {"note": None},
            {"note": {"$exists": True}},
            {"hours": {"$ne": 2}},
            {"tags": "gas"},
        ),
        *(
            {"tags": ["roof", "gas"]},
            {"state": {"$in": ["OPEN", "done"]}},
            {"hours": {"$in": []}},
            {"$or": []},
        ),
        *({"state": {"$like": pattern}} for pattern in ("%open%", "*en", "re", "o%", "re*d")),
        {"$or": [{"site.floor": {"$gte": 2}}, {"tags": {"$size": 1}}]},
        {"$and": [{"hours": {"$gt": 1, "$lte": 7}}, {"parts": {"$elemMatch": {"n": {"$gt": 3}}}}]},
        {"hours": {"$near": 2}},
    ]
    for query in random.sample(wanted, 3):
        do.count("jobs", query)
    if random.random() < 0.1:
        do.count("job", {})


@cases(32, "native")
def finding(do, random):
    jobs(do, random, 5)
    options = {
        "sort": random.choice([["hours"], ["-hours", "_id"], ["site.floor"], ["-state"], []])
    }
    options |= random.choice([{}, {"limit": 0}, {"limit": 2, "skip": 1}, {"limit": 5}])
    do.find(
        "jobs",
        {},
        options | random.choice([{}, {"fields": ["hours"]}, {"fields": ["_id", "state"]}]),
    )


@cases(54)
def updating(do, random):
    jobs(do, random, 2, **random.choice([{}, {}, {}, {"locked": [True], "pinned": [False]}]))
    changes = [
        *(
            {"$inc": {"hours": -2}},
            {"$inc": {"visits": 1}},
            {"$max": {"hours": 2}},
            {"$set": {"site.door": "B"}},
        ),
        *(
            {"$set": {"state": None}},
            {"$unset": {"hours": True}},
            {"$push": {"tags": ["x", "y"]}},
            {"$push": {"tags": "x"}},
        ),
        *(
            {"$addToSet": {"tags": "gas"}},
            {"$pull": {"tags": "roof"}},
            {"$pull": {"tags": "gas"}},
            {"$pull": {"tags": "gas"}},
        ),
    ]
    do.update(
        "jobs",
        random.choice([{}, {"_id": "a"}]),
        random.choice(changes),
        random.choice([{}, {"many": True}]),
    )
    do.find("jobs", {}, {"sort": ["_id"]})


@cases(10)
def upserting(do, random):
    jobs(do, random, 1)
    do.update("jobs", {"van": random.randint(1, 9)}, {"$set": {"state": "new"}}, {"upsert": True})
    do.find("jobs", {"state": "new"})


@cases(16)
def removing(do, random):
    jobs(do, random, 4, locked=[True, ..., ...], pinned=[True, ..., ...])
    do.remove("jobs", random.choice([{}, {}, {"hours": {"$lt": 9}}]))
    do.count("jobs", {})


@cases(16)
def clashing(do, random):
    do.insert("vans", [{"_id": "v", "plate": "A"}, {"_id": "w"}])
    do.unique("vans", "plate")
    do.insert(
        "vans",
        random.sample(
            [
                {"plate": "A"},
                {"plate": "B"},
                {"size": 2},
                {"_id": "v", "plate": "C"},
                {"plate": "D"},
            ],
            2,
        ),
    )
    do.update("vans", {"_id": "w"}, {"$set": {"plate": random.choice("AB")}})


@cases(44)
def summaries(do, random):
    jobs(do, random, 4, van=[1, 2, 3])
    do.insert("vans", [{"_id": "v", "code": 1}, {"_id": "w", "code": 2}])
    totals = {
        "by": random.choice(["state", "van"]),
        "x": [random.choice(["sum", "avg", "avg", "min", "max", "count", "list"]), "hours"],
    }
    pipelines = [
        [{"$group": totals}],
        [{"$match": {"van": {"$lt": 3}}}, {"$group": totals}],
        [
            {"$unwind": "tags"},
            {"$group": {"by": "tags", "n": ["count", "van"]}},
            {"$sort": ["-n"]},
            {"$limit": 3},
        ],
        [{"$limit": 3}, {"$lookup": {"from": "vans", "local": "van", "as": "by"}}],
    ]
    do.aggregate("jobs", random.choice(pipelines))
    if random.random() < 0.4:
        do.distinct("jobs", random.choice(["tags", "hours"]))


@cases(16)
def transactions(do, random):
    do.insert("vans", [{"_id": "v"}])
    for step in [do.begin, *random.choices([do.begin, do.commit, do.rollback, do.rollback], k=2)]:
        step()
        do.insert("vans", [{"size": 1}])
    do.count("vans", {})


@cases(8)
def clearing(do, random):
    do.insert("jobs", [{"_id": "a", "hours": random.randint(1, 99), "tags": ["gas", "roof"]}])
    do.update("jobs", {}, {"$unset": {"hours": True}, "$push": {"tags": ["x", "y"]}})
    do.find("jobs", {})


@cases(8)
def averages(do, random):
    do.insert(
        "jobs",
        [
            {"_id": "a", "van": 1, "hours": 2},
            {"_id": "b", "van": 1, "hours": random.randrange(3, 99, 2)},
        ],
    )
    do.insert("jobs", [{"_id": "c", "van": 2}])
    do.aggregate(
        "jobs", [{"$group": {"by": "van", "mean": ["avg", "hours"], "all": ["sum", "hours"]}}]
    )


ITEMS = [
    *(
        "site.floor",
        "hours * 2 + 1",
        "7 / (hours - 1) as share",
        "state || '-' || hours as code",
        "upper(state)",
    ),
    *(
        "coalesce(size(tags), 0) as tags",
        "case when hours > 1 then 'long' else 'short' end as kind",
        "hours != 2 as odd",
    ),
]
ENDINGS = [
    *(
        "where hours between 1 and 7",
        "where not state in ('open', 'done') or hours = null",
        "where state != 'done' limit 2",
    ),
    *(
        "order by hours desc",
        "where hours < 7 and size(tags) > 0 order by state",
        "ORDER BY hours LIMIT 3",
        "where",
        "",
    ),
]
COPIES = {
    "_rev": [1, 2],
    "note": [None, "wet", ...],
    "tags": [["gas"], ["gas", "roof"], ["roof", "gas"], ["tile"]],
    "site": [{"floor": 2}, {"floor": 3, "door": "red"}, "none"],
}
SHAPE = {
    "state": "text 2..6",
    "hours?": "integer 1..7",
    "tags?": ["text"],
    "site?": {"floor": "integer", "lift?": "boolean"},
}
SHAPED = {
    "_id": ["a", ...],
    "state": ["open", "reopened", None, ...],
    "hours": [7, 8, "2", None, ...],
    "tags": [["gas", 4], "gas", ...],
    "site": [{"floor": 1, "door": 2}, {"lift": 1}, ...],
    "colour": ["red", ..., ...],
}


def drawn(random, choices):
    return {
        key: value for key, values in choices.items() if (value := random.choice(values)) is not ...
    }


@cases(1, "public")
def support(do, random):
    do.insert("jobs", [{"_id": "a", "hours": 2}])
    do.select("select hours from jobs where hours > 1")
    do.differences({"hours": 1}, {"hours": 2})
    do.faults({"hours": "two"}, {"hours": "integer"})


@cases(46, "native")
def questions(do, random):
    jobs(do, random)
    do.select(
        f"select _id, {', '.join(random.sample(ITEMS, 2))} from jobs {random.choice(ENDINGS)}".strip()
    )


@cases(16)
def copies(do, random):
    for _ in range(2):
        do.differences(drawn(random, COPIES), drawn(random, COPIES))


@cases(14)
def shapes(do, random):
    for _ in range(2):
        do.faults(drawn(random, SHAPED), SHAPE)
