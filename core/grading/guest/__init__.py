"""Modules that run inside a grader's sandbox."""
