"""Formatting GitHub-flavoured Markdown."""

import mdformat
import mdformat_gfm  # noqa: F401  Loaded as a plugin.
import prose

# Plugins load at first use, which is start-up cost.
mdformat.text("a", extensions={"gfm"})


def workload_readme(rng):
    return mdformat.text(prose.markdown(rng, 6), extensions={"gfm"}, options={"wrap": 72})


def workload_checklist(rng):
    tasks = "".join(
        f"* [{rng.choice(' x')}] {prose.sentence(rng, 5)} ~~{prose.sentence(rng, 2)}~~\n"
        for _ in range(12)
    )
    rows = "".join(f"|{prose.sentence(rng, 3)}|{rng.randrange(999)}|\n" for _ in range(15))
    return mdformat.text(f"{tasks}\n|Step|Cost|\n|-|-:|\n{rows}", extensions={"gfm"})
