"""The streams from which a seed's hidden requirements and checks are drawn."""

import random


def stream(secret: str, seed: int, purpose: str) -> random.Random:
    """A stream that is the same on every machine, and apart from those for other purposes.

    Args:
        secret: Something that no agent sees, such as the task's hash. Without it, code in a sandbox
            could try the first few seeds and so know the draw.
        seed: The episode's seed.
        purpose: What is drawn.
    """
    return random.Random(f"{secret} {seed} {purpose}")
