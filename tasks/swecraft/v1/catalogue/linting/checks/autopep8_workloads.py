"""autopep8 on untidy source."""

import autopep8
import inputs

OPTIONS = autopep8.parse_args([""], apply_config=False)


def workload_function(rng):
    return autopep8.fix_code(inputs.python(rng, 1).replace("total = ", "total="), OPTIONS)


def workload_spacing(rng):
    lines = (
        f"{inputs.name(rng)}=[1,{inputs.rank(rng, 9)} ]  #{inputs.word(rng)}" for _ in range(4)
    )
    return autopep8.fix_code("\n".join(lines) + "\n", OPTIONS)


def workload_blank_lines(rng):
    source = "".join(f"def {inputs.name(rng)}(a, b):\n    return a + b\n" for _ in range(3))
    return autopep8.fix_code(source, OPTIONS)
