"""rich highlighting source code and reading Markdown."""

import inputs
from rich.markdown import Markdown
from rich.syntax import Syntax


def workload_highlight(rng):
    code = inputs.python(rng, 4)
    text = Syntax(code, "python").highlight(code)
    return text.plain, [(span.start, span.end, str(span.style)) for span in text.spans]


def workload_read_markdown(rng):
    tokens = Markdown(inputs.markdown(rng, 5)).parsed
    return [(part.type, part.content) for token in tokens for part in token.children or [token]]
