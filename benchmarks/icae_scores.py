"""What the scripted policies score on every task, and whether the briefs suffice.

A model wrote each project in `icae_solutions/` from the brief at `level="full"` alone, without
sight of the package or the hidden cases. Only a formatter and a linter have changed them since.
"""

from pathlib import Path
from statistics import fmean

from teamgym.baselines import rollout
from teamgym.envs import icae_v0
from teamgym.folders import read_files
from teamgym.sandbox import backend
from teamgym.sandbox.pool import Pool
from teamgym.tasks.icae import grader
from teamgym.tasks.icae.task import CATALOGUE

LEAST_BLIND = 0.9
RUNS = [
    ("oracle", {}),
    ("asks", {"questions": 4}),
    ("never_asks", {"level": "easy"}),
    ("never_asks", {"level": "medium"}),
    ("never_asks", {}),
    ("replays_public", {}),
    ("constant", {}),
    ("noop", {}),
]


def main() -> None:
    _warm_graders = Pool.shared()
    print(f"{'scripted policy':<36}  mean least  most")
    for policy, options in RUNS:
        scores = []
        for name in CATALOGUE.names():
            with icae_v0.parallel_env(name, **options) as env:
                scores.append(rollout(env, policy, seed=0).metrics["score"])
        label = f"{policy} {options or ''}"
        print(f"{label:<36} {fmean(scores):.3f} {min(scores):.3f} {max(scores):.3f}", flush=True)
    print("\nWritten from the brief alone")
    blind = []
    for folder in sorted(Path(__file__).with_name("icae_solutions").iterdir()):
        cases = CATALOGUE.load(folder.name).scenarios
        verdict = grader.grade(backend(), read_files(folder), cases, cached=False)
        blind.append(grader.score(cases, verdict.passed))
        print(f"{folder.name:<36} {blind[-1]:.3f}")
    raise SystemExit(min(blind) < LEAST_BLIND)


if __name__ == "__main__":
    main()
