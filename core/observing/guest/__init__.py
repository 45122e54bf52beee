"""Modules that run inside a sandbox, beside the code that is observed."""
