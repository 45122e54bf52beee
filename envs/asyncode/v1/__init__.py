"""The rules that `asyncode_v1` adds to every protocol: hidden checks, and amendments."""
