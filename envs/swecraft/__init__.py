"""SWECraft: maintainers of real packages, rewarded by the speedup of hidden dependents."""
