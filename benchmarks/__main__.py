"""`make bench`: the figures of docs/performance.md."""

import os
import platform

from benchmarks import concurrency, grading, real_play, scaling, shortcuts, steps

print(f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}")
print(f"Load average at the start: {os.getloadavg()[0]:.1f}")
for benchmark in (steps, real_play, shortcuts, grading, scaling, concurrency):
    benchmark.main()
