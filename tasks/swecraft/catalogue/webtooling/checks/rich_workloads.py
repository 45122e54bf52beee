"""rich highlighting source code and reading Markdown."""

import prose
from rich.markdown import Markdown
from rich.syntax import Syntax

# The lexer's patterns compile at first use, which is start-up cost.
Syntax("", "python").highlight("")


def workload_highlight(rng):
    code = prose.python(rng, 10)
    text = Syntax(code, "python").highlight(code)
    return text.plain, [(span.start, span.end, str(span.style)) for span in text.spans]


def workload_read_markdown(rng):
    tokens = Markdown(prose.markdown(rng, 14)).parsed
    return [(part.type, part.content) for token in tokens for part in token.children or [token]]
