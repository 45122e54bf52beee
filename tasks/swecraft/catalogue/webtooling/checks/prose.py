"""Seeded documents."""

WORDS = [
    "the",
    "a",
    "of",
    "request",
    "cache",
    "worker",
    "queue",
    "returns",
    "handles",
    "each",
    "when",
    "before",
    "config",
    "value",
    "server",
    "retry",
    "limit",
    "user",
    "build",
    "page",
    "index",
    "token",
    "stream",
    "error",
    "café",
    "naïve",
]


def sentence(rng, length=9):
    return " ".join(rng.choices(WORDS, k=length)).capitalize()


def link(rng):
    return f"https://docs.example/{rng.choice(WORDS)}/{rng.randrange(999)}?v={rng.randrange(9)}"


def markdown(rng, sections):
    return "\n".join(
        f"## {sentence(rng, 3)}\n\n"
        f"{sentence(rng)} **{sentence(rng, 2)}** and `{rng.choice(WORDS)}()`.\n"
        f"{sentence(rng)}, see [{sentence(rng, 2)}]({link(rng)}).\n\n"
        f"* {sentence(rng, 5)}\n* _{sentence(rng, 2)}_ {sentence(rng, 4)}\n\n"
        f"> {sentence(rng)}\n"
        for _ in range(sections)
    )


def python(rng, functions):
    def name():
        return "_".join(rng.choices(WORDS, k=2))

    return "\n".join(
        f"def {name()}(self, items, limit={rng.randrange(99)}):\n"
        f'    """{sentence(rng)}."""\n'
        f"    total = sum(item.{name()} for item in items if item is not None)\n"
        f"    if total > limit:  # {sentence(rng, 4)}\n"
        f'        raise ValueError(f"{sentence(rng, 3)} {{total}}")\n'
        f"    return {{'{name()}': total * {rng.random():.2f}}}\n"
        for _ in range(functions)
    )
