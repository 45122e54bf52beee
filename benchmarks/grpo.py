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
    "steps": 12,
    "group": 8,
    "groups": 2,
    "micro_batch": 16,
    "learning_rate": 2e-4,
    "save_every": 6,
    "held_out": 64,
}


def show(record: Update | Evaluation | str) -> None:
    if isinstance(record, Update):
        record = f"update {record.step}: {record.solved} of {record.played} solved"
    elif isinstance(record, Evaluation):
        record = f"held out: {statistics.fmean(record.returns):.2f}"
    print(f"{time.process_time():4.0f} CPU seconds, {record}", flush=True)


def row(seed: int, evaluation: Evaluation) -> str:
    returns, metrics = evaluation.returns, evaluation.metrics
    error = statistics.stdev(returns) / math.sqrt(len(returns))
    return (
        f"| {seed} | {evaluation.step} | {statistics.fmean(returns):.2f} ± {error:.2f} "
        f"| {metrics['sent_code']:.2f} | {metrics['used_message']:.2f} |"
    )


def main(out: Path, seeds: list[int]) -> None:
    torch.set_num_threads(1)
    rows = []
    for seed in seeds:
        folder = out / f"seed{seed}"
        recipe = GRPORecipe.parse(SETTINGS | {"seed": seed}, "The recipe")
        train(folder, recipe, on_update=show, on_note=show, on_evaluation=show)
        rows += [row(seed, each) for each in RunFolder(folder).read(Evaluation)]
    print("| Seed | Updates | Return | dev_0 sent the code | dev_1 used the message |")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(seed) for seed in sys.argv[2:]] or [0, 1])
