"""Modules that run inside an agent's sandbox. They import each other by their bare names."""
