def say(do, *lines):
    for line in lines:
        do.command(line)


@cases(1, "public")
def first_steps(do, random):
    do.capacity(10)
    say(do, "SET Player:7 Ann EX 20", "GET player:7", "RPUSH queue a b", "LRANGE queue 0 -1")
    do.wait(5)
    do.stats()


@cases(52, "native")
def strings(do, random):
    say(do, random.choice(["INCRBY n 2", "APPEND n 7", 'APPEND n "a b"']))
    lines = [
        "GET n",
        "GET x",
        "MGET n x",
        "APPEND n 1",
        "APPEND x y",
        "INCR n",
        "DECR x",
        "INCRBY n -9",
        "SET n 1 NX",
        "get n",
        "GET N",
        "INCRBY n",
        "INCRBY n two",
        "EXISTS n x",
        "DEL n x",
    ]
    say(do, *random.sample(lines, 3), "GET n")
    if random.random() < 0.3:
        do.stats()


@cases(46)
def expiring(do, random):
    key = random.choice(["lock", "lock", "session:9", "tmp:9"])
    say(do, f"SET {key} 1" + random.choice(["", " EX 10", " EX 10"]))
    lines = [
        f"SET {key} 2",
        f"INCR {key}",
        f"EXPIRE {key} 10",
        f"EXPIRE {key} {random.choice([0, -1])}",
        f"PERSIST {key}",
        f"TYPE {key}",
    ]
    say(do, random.choice(lines))
    do.wait(random.choice([4, 10, 10, 45]))
    say(do, f"TTL {key}")


@cases(30, "native")
def lists(do, random):
    say(
        do,
        "RPUSH q a b a c",
        random.choice(["LPUSH q x y", "LPUSH q x", "RPUSH q d e f", "LPOP q", "RPOP q"]),
    )
    say(
        do,
        random.choice(
            ["LREM q a", "LREM q a", "LTRIM q 1 3", "LRANGE q 0 2", "LRANGE q -2 9", "LLEN q"]
        ),
        "LRANGE q 0 -1",
    )


@cases(22, "native")
def hashes(do, random):
    say(do, "HSET p name Ann level 3")
    say(
        do,
        *random.sample(
            [
                "HSET p level 4 gold 9",
                "HINCRBY p gold 5",
                "HDEL p name x",
                "HGET p level",
                "HGET p x",
                "HINCRBY p name 1",
            ],
            2,
        ),
    )
    do.command("HGETALL p") if random.random() < 0.7 else do.stats()


@cases(22, "native")
def sets(do, random):
    members = ["9", "10", "ann", "Bo", "cyril"]
    say(
        do,
        f"SADD a {' '.join(random.sample(members, 4))}",
        f"SADD b {' '.join(random.sample(members, 3))}",
    )
    say(
        do,
        *random.sample(
            [
                "SMEMBERS a",
                "SINTER a b",
                "SINTER a x b",
                "SUNION a b x",
                "SDIFF a b",
                "SREM a ann Bo",
                "SISMEMBER a 9",
            ],
            2,
        ),
    )


@cases(48)
def leaderboards(do, random):
    for member in [*random.sample(["ann", "bo", "cy"], 3), random.choice(["ann", "di"])]:
        say(do, f"ZADD top {random.choice([10, 20, 20, 30])} {member}")
    lines = [
        "ZRANGE top 0 1",
        "ZRANGE top 0 -1",
        "ZRANK top bo",
        "ZRANK top cy",
        "ZSCORE top ann",
        "ZINCRBY top 5 bo",
        "ZBETWEEN top 10 20",
        "ZBETWEEN top 30 15",
        "ZREM top cy",
    ]
    say(do, *random.sample(lines, 2))


@cases(22)
def keys(do, random):
    say(do, "APPEND user:10 x", "RPUSH user:9 a", "SADD user:9:pals b", "APPEND map y")
    lines = [
        "KEYS user:*",
        "KEYS *",
        "KEYS user:?",
        "RENAME map user:10",
        "RENAME x y",
        "GET user:9",
        "RPUSH map z",
        "LLEN map",
    ]
    say(do, *random.sample(lines, 2), "TYPE map")


@cases(16)
def transactions(do, random):
    say(
        do,
        "MULTI",
        "INCR n",
        random.choice(["INCR n", "SHOUT", "HSET n", "RENAME x y"]),
        "APPEND log x",
    )
    say(do, random.choice(["EXEC", "EXEC", "EXEC", "DISCARD"]), "EXISTS n log")


@cases(12)
def filling_up(do, random):
    do.capacity(3)
    say(
        do,
        "INCR a",
        "RPUSH b x",
        "INCR c",
        random.choice(["GET a", "INCR a", "LLEN b"]),
        "SADD d x",
    )
    say(do, "EXISTS a", "EXISTS b")


SCRIPTS = [
    "n = 0; while n < number($1) { n = n + 1; call('INCRBY', 'gold', n * 2) }; return n",
    "if call('EXISTS', 'lock') { return 'busy' } else { call('SET', 'gold', $1 .. '0') }; return (1 + 2) * 3",
    "call('INCR', 'gold'); cost = number($1) - bonus; return 'cost ' .. cost",
    "call('INCR', 'gold'); if number($1) != 3 { call('NOPE') }; return call('GET', 'gold') == '1'",
    "call('INCR', 'gold'); return $1 + 1",
    "call('INCR', 'gold'); if 1 { return 2",
]


@cases(1, "public")
def extras(do, random):
    do.script("return call('INCRBY', 'gold', number($1) * 2)", ["4"])
    do.listen("chat", "room.*")
    do.publish("room.1", "hi")
    do.inbox("chat")
    do.take("mail", "w1", 1)
    do.append("login")
    do.take("mail", "w1", 1)
    do.pending("mail")
    do.acknowledge("mail", "login")


@cases(30, "native")
def scripts(do, random):
    do.script(
        random.choice([*SCRIPTS, SCRIPTS[0], SCRIPTS[0]]), [random.choice(["3", "7", "12", "lots"])]
    )
    say(do, "GET gold")


@cases(3)
def odd_numbers(do, random):
    do.script(f"return number($1) * {random.randint(2, 99)}", ["lots"])
    do.script("return number(call('INCR', 'gold')) + 1")


@cases(16)
def channels(do, random):
    for pattern in random.sample(["room.*", "*.1", "Room.2"], 2):
        do.listen("chat", pattern)
    do.listen("audit", "*.2")
    for number in range(random.randint(2, 5)):
        do.publish(random.choice(["room.1", "room.2", "ROOM.3"]), f"m{number}")
    do.inbox("chat")


@cases(22)
def workers(do, random):
    for text in ("a", "b")[: random.choice([0, 0, 2])]:
        do.append(text)
    do.take("mail", "w1", 1)
    do.wait(2)
    do.append("c")
    do.append("d")
    do.take("mail", "w1", 2)
    do.acknowledge("mail", random.choice("acd"))
    for worker in ("w2", "w3"):
        do.wait(random.choice([10, 30, 60]))
        do.take("mail", worker, 2)
    do.pending("mail")
