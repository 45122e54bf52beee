"""autoflake removing what is unused."""

import autoflake
import inputs


def workload_imports(rng):
    imports = "".join(f"import {inputs.name(rng)}\n" for _ in range(3))
    return autoflake.fix_code(imports + inputs.python(rng, 2), remove_all_unused_imports=True)


def workload_variables(rng):
    source = inputs.python(rng, 2).replace(
        "    total =", f"    {inputs.name(rng)} = 1\n    total ="
    )
    return autoflake.fix_code(source, remove_unused_variables=True)


def workload_report(rng):
    source = f"from {inputs.name(rng)} import *\n{inputs.python(rng, 6)}\n{inputs.name(rng)}()\n"
    return [str(message) for message in autoflake.check(source)]
