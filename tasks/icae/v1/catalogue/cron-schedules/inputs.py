@cases(30, "native")
def everyday(do, random):
    minute, hour = random.randrange(60), random.randrange(24)
    days = random.choice(["* * *", "* * 1-5", "1,15 * *", "*/10 * 2", "LW * *"])
    moment = f"2024-{random.randint(1, 12):02}-15T{hour:02}:{minute:02}"
    random.choice([do.upcoming, do.recent])(f"{minute} {hour} {days}", moment, 3)
