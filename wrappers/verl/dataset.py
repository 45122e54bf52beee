"""Any environment's tasks and seeds as a verl data set."""

from collections.abc import Sequence
from typing import Any

import torch
from omegaconf import DictConfig
from torch.utils.data import Dataset

from teamgym.wrappers.verl.settings import AGENT_NAME, Settings

_SPLITS = ("train", "test", "hard")


class TeamGymDataset(Dataset[dict[str, Any]]):
    """A row for each task and seed. verl plays a row `rollout.n` times, which makes a group.

    Args:
        data_files: `data.train_files` or `data.val_files`: splits and tasks, by name.
        config: verl's `data`, whose block `teamgym` has the settings.
        max_samples: If positive, the most rows.
        **_: verl's tokenizer and processor, which only the agent loop needs.

    Raises:
        TaskError: A setting, a split or a task is wrong.
    """

    def __init__(
        self,
        data_files: str | Sequence[str],
        config: DictConfig,
        max_samples: int = -1,
        **_: object,
    ) -> None:
        settings = Settings.of(config)
        tasks: list[str] = []
        for name in [data_files] if isinstance(data_files, str) else data_files:
            tasks += settings.split(name) if name in _SPLITS else [name]
        rows = settings.pairs(list(dict.fromkeys(tasks)), settings.seeds, settings.teammates)
        self._env = settings.env
        self._rows = rows[:max_samples] if max_samples > 0 else rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> dict[str, Any]:
        task, seed = self._rows[index]
        return {
            "index": index,
            "agent_name": AGENT_NAME,
            "data_source": self._env,
            "extra_info": {"task": task, "seed": seed},
            # verl reads the next three of every row. A seat's prompt comes from the episode.
            "raw_prompt": [{"role": "user", "content": f"{task}, seed {seed}"}],
            "reward_model": {"style": "rule", "ground_truth": ""},
            "dummy_tensor": torch.zeros(1, dtype=torch.uint8),
        }
