"""pydot reading a build graph."""

import pydot
import pydot.dot_parser

STAGES = ["fetch", "lint", "compile", "link", "test", "pack", "sign", "upload"]


def workload_read_graph(rng):
    edges = " ".join(
        f'{" -> ".join(rng.sample(STAGES, 2))} [label="{rng.randrange(90)}s"];' for _ in range(12)
    )
    (graph,) = pydot.graph_from_dot_data(f"digraph build {{ rankdir=LR; {edges} }}")
    return graph.to_string()
