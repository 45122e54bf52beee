"""Turns a release or a project folder into a task. Its code runs only in a sandbox."""
