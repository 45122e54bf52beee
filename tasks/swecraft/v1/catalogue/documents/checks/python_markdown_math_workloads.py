"""Rendering comments that hold formulas."""

import inputs
import markdown


def formula(rng):
    return rf"\frac{{{inputs.word(rng)}}}{{{inputs.rank(rng, 9)}}} + x_{inputs.rank(rng, 3)}"


def workload_comments(rng):
    texts = [rf"{inputs.sentence(rng)} \({formula(rng)}\) *{inputs.word(rng)}*" for _ in range(6)]
    return [markdown.markdown(text, extensions=["mdx_math"]) for text in texts]


def workload_lecture(rng):
    parts = (f"# {inputs.sentence(rng, 3)}\n\n$${formula(rng)}$$\n\n" for _ in range(12))
    return markdown.markdown("".join(parts), extensions=["mdx_math"])
