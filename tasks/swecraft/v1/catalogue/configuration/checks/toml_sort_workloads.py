"""toml-sort tidying project files."""

import inputs
from toml_sort import TomlSort
from toml_sort.tomlsort import SortConfiguration

EVERYTHING = SortConfiguration(table_keys=True, inline_tables=True, inline_arrays=True)


def keys(rng, count):
    return [f"{inputs.word(rng)}-{index}" for index in range(count)]


def workload_tables(rng):
    text = "".join(
        f'[tool.{key}]\nname = "{inputs.sentence(rng, 3)}"\nlimit = {inputs.rank(rng, 12)}\n\n'
        for key in keys(rng, 6)
    )
    return TomlSort(text).sorted()


def workload_dependencies(rng):
    lines = "".join(
        f'{key} = {{ version = "^{inputs.rank(rng, 5)}.{inputs.rank(rng, 5)}", optional = true }}\n'
        for key in keys(rng, 7)
    )
    return TomlSort(f"[dependencies]\n{lines}", sort_config=EVERYTHING).sorted()


def workload_lock_file(rng):
    text = "".join(
        f'[[package]]\nname = "{key}"\nhashes = [\n  "{inputs.token(rng, 64)}",\n]\n\n'
        for key in keys(rng, 5)
    )
    return TomlSort(text).sorted()


def workload_comments(rng):
    lines = "".join(
        f"# {inputs.sentence(rng)}\n{key} = {inputs.moment(rng).isoformat()} # {inputs.word(rng)}\n"
        for key in keys(rng, 10)
    )
    return TomlSort(f"[releases]\n{lines}", sort_config=EVERYTHING).sorted()
