@cases(20, "native")
def everyday(do, random):
    cues = []
    for text in random.sample(["Hello", " Good morning ", "So\n\nwe begin", "<i>thanks</i>"], 2):
        start = random.randrange(1000, 4_000_000, 250)
        cues.append({"start": start, "end": start + random.randrange(500, 4000, 250), "text": text})
    do.write(cues)
