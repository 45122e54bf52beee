"""Deriving a task's hidden checks, dependencies and amendment sites from its tests."""
