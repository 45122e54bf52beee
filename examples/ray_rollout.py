"""Two protocols compared on Ray: `python examples/ray_rollout.py OUT [HOST:PORT]`."""

import sys

from teamgym import baselines
from teamgym.baselines import report

run = baselines.run(
    "asyncode",
    "cachetools",
    policy="oracle",
    seeds=2,
    sweep={"protocol": ["serial_specialists", "async_peers"]},
    workers=2,
    address=sys.argv[2] if len(sys.argv) > 2 else None,
    out=sys.argv[1],
)
for result in run.results:
    print(result.id, result.error or f"scored {result.metrics['score']}")
print(report.write_page(report.compare([run.folder]), run.folder / "report.html"))
