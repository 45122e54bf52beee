"""TRL's own trainer on one seat: `python examples/train_trl.py MODEL OUT [TOKENS]`.

MODEL is a name or a folder, with a chat template whose tool calls TRL can read. SmolLM2's is not
one, but the `model/` that `teamgym train grpo` makes of it has one.
"""

import sys

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from teamgym.wrappers.trl import environment_factory, rows

model, out = sys.argv[1:3]
config = GRPOConfig(
    out,
    max_steps=1,
    num_generations=2,
    per_device_train_batch_size=2,
    max_completion_length=int(sys.argv[3]) if len(sys.argv) > 3 else 4096,
    use_cpu=not torch.cuda.is_available(),
    bf16=torch.cuda.is_available(),
    logging_steps=1,
)
GRPOTrainer(
    model,
    args=config,
    train_dataset=Dataset.from_list(rows(["cachetools"], seeds=range(8))),
    environment_factory=environment_factory("asyncode_v1", teammates="oracle", checks="final"),
).train()
