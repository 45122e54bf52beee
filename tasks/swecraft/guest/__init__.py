"""Modules that run inside a sandbox, with the standard library and each other by bare name."""
