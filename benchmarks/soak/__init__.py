"""Many episodes under faults of the machine: `python -m benchmarks.soak --help`."""
