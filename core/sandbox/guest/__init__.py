"""Modules that run inside a sandbox. They import the standard library and each other, by bare name.

Every sandbox pays for their imports at start, so they keep to the cheapest modules.
"""
