"""GRPO with a real model on the CPU: `python -m benchmarks.grpo OUT`. It shows no learning.

SmolLM2 imitates the oracle on the example environment's task, with one tool and one turn. From
there it makes one update in each seat, and one in both.
"""

import json
import sys
import time
from pathlib import Path

import torch

from teamgym.baselines.grpo.recipe import Recipe
from teamgym.baselines.grpo.training import train

TINY = {
    "env": "examples.shell_v0:ShellEnv",
    "options": {"max_turns": 1},
    "tools": ["write_file"],
    "system": "Call a tool.",
    "max_completion_length": 128,
}


def stage(out: Path, **settings: object) -> None:
    started = time.process_time()
    for update in train(out, Recipe.parse(TINY | settings, "The recipe"), on_note=print):
        print(*map(json.dumps, update.calls), sep="\n")
        print(f"{len(update.calls)} calls, returns {update.rewards}")
        print(f"gradient norm {update.grad_norm:.3g}")
    print(f"{out.name}: {time.process_time() - started:.0f} CPU seconds")


def main(out: Path) -> None:
    torch.set_num_threads(1)
    stage(out / "warm-up", model="HuggingFaceTB/SmolLM2-135M-Instruct", warm_up=12, steps=0)
    warm = str(out / "warm-up/model")
    for agent in ("dev_0", "dev_1"):
        stage(out / agent, model=warm, steps=1, group=6, agent=agent)
    stage(out / "all-seats", model=warm, steps=1, group=4, all_seats=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
