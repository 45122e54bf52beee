"""A documentation site rendering its pages with PyMdown's extensions."""

import inputs
import markdown

NAMES = ["pymdownx.tilde", "pymdownx.mark", "pymdownx.tasklist", "pymdownx.details"]
SITE = markdown.Markdown(extensions=[*NAMES, "tables", "toc", "footnotes"])


def render(text):
    return SITE.reset().convert(text)


def workload_article(rng):
    return render(inputs.markdown(rng, 3)), SITE.toc


def workload_tasks(rng):
    return render(
        "".join(
            f"- [{rng.choice(' x')}] {inputs.sentence(rng, 5)} ~~{inputs.word(rng)}~~\n"
            for _ in range(12)
        )
    )


def workload_table(rng):
    rows = "".join(f"|`{inputs.name(rng)}`|=={inputs.sentence(rng, 3)}==|\n" for _ in range(12))
    return render(f"|Option|Meaning|\n|-|-|\n{rows}")


def workload_notes(rng):
    return render(
        "".join(
            f'??? note "{inputs.sentence(rng, 2)}"\n    {inputs.sentence(rng)}[^{index}]\n\n'
            f"[^{index}]: {inputs.sentence(rng, 5)}\n\n"
            for index in range(4)
        )
    )
