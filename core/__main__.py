"""`python -m teamgym` is the `teamgym` command."""

import pkgutil

if __name__ == "__main__":
    pkgutil.resolve_name("teamgym.scripts.main:main")()
