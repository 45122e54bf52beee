"""jsonpath-ng picking fields out of an API's replies, by paths that its users type."""

import inputs
import jsonpath_ng
from jsonpath_ng.lexer import JsonPathLexer


def workload_query(rng):
    field = inputs.name(rng)
    reply = {field: [inputs.record(rng) for _ in range(4)]}
    path = jsonpath_ng.parse(f"$.{field}[{rng.randrange(3)}:].tags[*]")
    return [match.value for match in path.find(reply)]


def workload_highlight_paths(rng):
    paths = [f"$.{inputs.name(rng)}[{inputs.rank(rng, 6)}]..{inputs.name(rng)}" for _ in range(10)]
    return [[(token.type, token.value) for token in JsonPathLexer().tokenize(p)] for p in paths]
