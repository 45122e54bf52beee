"""Formatting GitHub-flavoured Markdown."""

import inputs
import mdformat
import mdformat_gfm  # noqa: F401  Loaded as a plugin.


def workload_readme(rng):
    return mdformat.text(inputs.markdown(rng, 2), extensions={"gfm"}, options={"wrap": 72})


def workload_checklist(rng):
    tasks = "".join(
        f"* [{rng.choice(' x')}] {inputs.sentence(rng, 5)} ~~{inputs.sentence(rng, 2)}~~\n"
        for _ in range(4)
    )
    rows = "".join(f"|{inputs.sentence(rng, 3)}|{inputs.rank(rng, 12)}|\n" for _ in range(6))
    return mdformat.text(f"{tasks}\n|Step|Cost|\n|-|-:|\n{rows}", extensions={"gfm"})
