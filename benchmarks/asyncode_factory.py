"""How often the factory makes a valid task, first try, of releases that it was not written on.

Run: python -m benchmarks.asyncode_factory
"""

import tempfile
from pathlib import Path

from teamgym import sandbox
from teamgym.baselines.validation import validate
from teamgym.envs.asyncode_v0 import AsynCodeEnv
from teamgym.errors import TeamGymError
from teamgym.sandbox.pool import Pool
from teamgym.tasks.asyncode.factory.make import make
from teamgym.tasks.asyncode.factory.recipes import TaskRecipe

HELD_OUT = (
    *("click==8.1.7", "colorama==0.4.6", "filelock==3.15.4", "humanize==4.10.0"),
    *("isodate==0.6.1", "jinja2==3.1.4", "mistune==3.0.2", "oauthlib==3.2.2"),
    *("pathspec==0.12.1", "platformdirs==4.2.2", "pyflakes==3.2.0", "pyjwt==2.9.0"),
    *("python-dotenv==1.0.1", "rfc3986==2.0.0", "sqlparse==0.5.1", "tenacity==8.5.0"),
    *("tomlkit==0.13.2", "toolz==0.12.1", "uritemplate==4.1.1", "wsproto==1.2.0"),
)
"""Chosen before any of them was tried."""


def faults(source: str) -> list[str]:
    """What `teamgym tasks make asyncode SOURCE` would complain of, with no other option."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            make(TaskRecipe(source=source), Path(folder), sandbox.backend())
            return [f"{c.name}: {c.detail}" for c in validate(AsynCodeEnv, folder) if not c.ok]
        except TeamGymError as error:
            return [str(error)]


def main() -> None:
    _warm_graders = Pool.shared()
    valid = 0
    for source in HELD_OUT:
        found = faults(source)
        valid += not found
        print(f"{source}: {'; '.join(found) or 'valid'}", flush=True)
    print(f"{valid} of {len(HELD_OUT)} became valid tasks.")


if __name__ == "__main__":
    main()
