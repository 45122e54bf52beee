"""A service reading its settings from a .env file."""

import os
import tempfile

import environs
import inputs


def workload_settings(rng):
    names = [f"APP_{index}_{inputs.word(rng).upper()}" for index in range(15)]
    before = dict(os.environ)
    with tempfile.NamedTemporaryFile("w", suffix=".env") as file:
        for name in names:
            print(
                f'# {inputs.word(rng)}\nexport {name}="{inputs.link(rng)}"', file=file, flush=True
            )
        env = environs.Env()
        env.read_env(file.name, recurse=False)
    try:
        return [env.url(name).geturl() for name in names]
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
