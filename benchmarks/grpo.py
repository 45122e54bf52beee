"""Does the all-seats recipe learn? `python -m benchmarks.grpo OUT [SEED ...]`, on one core.

SmolLM2-135M plays both seats of `examples/relay_v0.py`. It first imitates a teacher who passes on
either of two numbers, so only the reward can teach it which. Run it again to resume.
"""

import math
import statistics
import sys
import time
from pathlib import Path

import torch

from teamgym.baselines.grpo.progress import Evaluation, Update
from teamgym.baselines.grpo.recipe import GRPORecipe
from teamgym.baselines.grpo.run_folder import RunFolder
from teamgym.baselines.grpo.training import train

SETTINGS = {
    "model": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "env": "examples.relay_v0:RelayEnv",
    "all_seats": True,
    "system": "Go.",
    "list_tools": False,
    "max_completion_length": 6,
    "lora": 8,
    "bf16": True,
    "teacher": "guesser",
    "warm_up": 50,
    "warm_up_rate": 1e-3,
    "steps": 24,
    "group": 4,
    "groups": 4,
    "micro_batch": 8,
    "learning_rate": 2e-4,
    "save_every": 8,
    "held_out": 128,
}


def show(record: Update | Evaluation | str) -> None:
    if isinstance(record, Update):
        record = f"update {record.step}: {record.solved} of {record.played} solved"
    elif isinstance(record, Evaluation):
        record = f"held out: {statistics.fmean(record.returns):.2f}"
    print(f"{time.process_time():4.0f} CPU seconds, {record}", flush=True)


def rise(start: Evaluation, later: Evaluation) -> str:
    """The mean change on the same held-out seeds, with its 95% interval."""
    changes = [new - old for old, new in zip(start.returns, later.returns, strict=True)]
    error = statistics.stdev(changes) / math.sqrt(len(changes))
    return f"{statistics.fmean(changes):+.2f} ± {1.96 * error:.2f}"


def row(seed: int, start: Evaluation, evaluation: Evaluation) -> str:
    metrics = evaluation.metrics
    return (
        f"| {seed} | {evaluation.step} | {statistics.fmean(evaluation.returns):.2f} "
        f"| {rise(start, evaluation) if evaluation.step else ''} "
        f"| {metrics['sent_code']:.2f} | {metrics['used_message']:.2f} |"
    )


def main(out: Path, seeds: list[int]) -> None:
    torch.set_num_threads(1)
    rows = []
    for seed in seeds:
        folder = out / f"seed{seed}"
        recipe = GRPORecipe.parse(SETTINGS | {"seed": seed}, "The recipe")
        train(folder, recipe, on_update=show, on_note=show, on_evaluation=show)
        curve = RunFolder(folder).read(Evaluation)
        rows += [row(seed, curve[0], each) for each in curve]
    print("| Seed | Updates | Return | Rise | dev_0 sent the code | dev_1 used the message |")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(seed) for seed in sys.argv[2:]] or [0, 1])
