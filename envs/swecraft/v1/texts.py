"""What agents are told in `swecraft_v1`. Nothing here may name a hidden dependent or a workload."""

from collections.abc import Mapping, Sequence

from teamgym.envs.swecraft.v1.options import SWECraftV1Options
from teamgym.sandbox.spec import MEGABYTE
from teamgym.tasks.swecraft.meter import Unit
from teamgym.tasks.swecraft.v1 import costs
from teamgym.tasks.swecraft.v1.samples import CostChange
from teamgym.tasks.swecraft.v1.world import Sample

NO_SAMPLES = "You have no samples."
AGAINST_THE_START = (
    "Your copies don't differ from the latest releases, so this compares all those releases with "
    "the starting versions.\n"
)

_UNITS = {"instructions": "the number of machine instructions", "cpu_time": "CPU time"}
_GOAL = """\
The team's one goal is to make these packages faster without changing their behaviour. It is \
judged by the mean speedup of workloads in programs that depend on them, which you will never \
see."""
_COST = f"""\
Cost is {{unit}} of a process that runs {costs.ROUNDS} batches of a workload, each of a few \
milliseconds.
- Import and first use are counted once, together, so a little set-up is almost free.
- Inputs vary as real ones do: a few values are common, and most are rare.
- The team's releases may keep {costs.ALLOWANCE // MEGABYTE} MB more memory in that process than \
the starting versions do. Each further MB adds {costs.CHARGE:.0%} to the cost, so bound your caches.
- Only a package's own Python modules and data ship, and nothing lasts from one process to \
the next."""
_GATES = """\
A release breaks every program that uses its package, which costs far more than a speedup earns, \
for as long as it does any of these:
- It fails one of the package's own quick tests, as they were at the start. You are told of this \
one, a step or two after you release. Of the others you are not.
- A public function or method returns something else, or no longer raises an exception that it \
raised on purpose. This is checked on malformed input too. You may add functions and parameters.
- Two calls return the same list, dict or other object that a caller could change, where they \
didn't before.
- A program that uses the package fails its tests or gives different output.
- It changes interpreter-wide state, such as the garbage collector or the standard library, or it \
uses threads, processes or ctypes."""
_SPLIT = """\
A sample is an outside program's use of a package, on other inputs than those that are scored. \
Only the owners of a package that outside programs call directly have samples. They see where the \
time goes in the packages below theirs, and the owners of those don't."""
_EVERYTHING = """\
A sample is an outside program's use of a package, on other inputs than those that are scored. \
Everyone has all of them."""
_JOINT = """\
A package may rely on something new in a package that it imports, once that has been released."""


def rules(options: SWECraftV1Options, samples: Sequence[Sample]) -> str:
    """The brief's paragraphs on the goal, the cost, the gates and the samples."""
    aim = []
    if options.knowledge != "nothing":
        aim.append(_SPLIT if options.knowledge == "split" else _EVERYTHING)
        names = ", ".join(each.name for each in samples)
        aim.append(f"Yours are {names}: see read_sample." if samples else NO_SAMPLES)
    measured = (
        "your samples, or on workloads that you write" if samples else "workloads that you write"
    )
    aim.append(f"The measure tool gives the cost before and after your changes, on {measured}.")
    aim.append(_JOINT)
    aim.append(f"A command is stopped after {options.command_timeout:g} seconds.")
    return "\n\n".join([_GOAL, _COST.format(unit=_UNITS[options.meter]), _GATES, " ".join(aim)])


def sample(shown: Sample) -> str:
    """A sample, as `read_sample` shows it."""
    lines = [
        f"Sample {shown.name}. One batch makes these calls into {shown.package}, among others:"
    ]
    lines += [f"  {call}" for call in shown.calls]
    packages = ", ".join(f"{name} {share:.0%}" for name, share in shown.time.items())
    lines.append(f"Shares of the whole batch's time under those calls, at the start: {packages}.")
    lines += [f"  {share:>4.0%} {function}" for function, share in shown.functions.items()]
    return "\n".join(lines)


def changes(found: Mapping[str, CostChange], unit: Unit) -> str:
    """What `measure` shows: a line for each workload."""
    millions = "million instructions" if unit == "instructions" else "ms"
    lines = []
    for name, change in found.items():
        if change.problem:
            lines.append(f"{name}: BROKEN. With your changes it {change.problem}.")
            continue
        line = (
            f"{name}: speedup {change.ratio:.2f}. A batch takes {change.before / 1e6:.1f} -> "
            f"{change.after / 1e6:.1f} {millions}. Its program's start-up changes by "
            f"{round(change.start_up / 1e6):+d} {millions}."
        )
        if change.kept > costs.ALLOWANCE / 10:
            size = f"{change.kept / MEGABYTE:.1f} MB"
            line += f" It is on course to keep up to {size} more than the starting versions"
            line += ", which is charged." if change.kept > costs.ALLOWANCE else "."
        lines.append(line)
    return "\n".join(lines)
