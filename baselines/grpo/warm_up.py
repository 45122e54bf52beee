"""Imitation before GRPO, which learns nothing from a model that never calls a tool."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from transformers import DataCollatorForSeq2Seq, PrinterCallback, Trainer, TrainingArguments

from teamgym.baselines.grpo.chat import Chat
from teamgym.baselines.grpo.sequences import Tokens, pack
from teamgym.envs.base import actions, players
from teamgym.envs.base.team import Team
from teamgym.errors import TaskError
from teamgym.model import Message, Reply
from teamgym.policy import Action, Info, ToolSchema
from teamgym.sandbox import Limits
from teamgym.wrappers.base import AnyTeamEnv, unwrap

_IGNORED = -100


class _Pupil:
    """Keeps the transcript that the llm policy would have, had it said what it is told to."""

    def __init__(self, chat: Chat) -> None:
        self._chat, self.policy = chat, chat.player(self._complete)()
        self._said: Message = {}

    def say(self, said: Message, observation: str, info: Info, tools: list[ToolSchema]) -> None:
        self._said = {"role": "assistant", "content": ""} | said
        self.policy.act(observation, info, tools)

    def _complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        chat = self._chat
        return chat.reply(chat.prompt(messages, tools), chat.completion(self._said))


def demonstrations(chat: Chat) -> list[Tokens]:
    """Every seat's turns in the teacher's episodes: a sequence for each update."""
    recipe, found = chat.recipe, []
    with recipe.make_env() as env:
        for seed, task in enumerate(itertools.cycle(recipe.task_names())):
            if not (fresh := list(_demonstrate(chat, env, task, seed))):
                raise TaskError(
                    f"The brief of {task} and a reply of {recipe.max_completion_length} tokens "
                    f"don't fit the model's {chat.window} positions."
                )
            found += fresh
            if len(found) >= recipe.warm_up:
                break
    return found


def imitate(model: Any, chat: Chat, folder: Path, machine: dict[str, Any]) -> list[float]:
    """Train `model` on demonstrations and save it in `folder`. Returns each update's loss."""
    recipe = chat.recipe
    examples = [
        {
            "input_ids": each.ids,
            "labels": [
                id_ if own else _IGNORED for id_, own in zip(each.ids, each.own, strict=True)
            ],
        }
        for each in demonstrations(chat)
    ]
    arguments = TrainingArguments(
        str(folder),
        max_steps=recipe.warm_up,
        learning_rate=recipe.warm_up_rate,
        lr_scheduler_type="constant",
        save_strategy="no",
        **machine,
    )
    collator = DataCollatorForSeq2Seq(chat.tokenizer)
    trainer = Trainer(model, arguments, collator, examples, processing_class=chat.tokenizer)
    trainer.remove_callback(PrinterCallback)
    trainer.train()
    trainer.save_model()
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


def _demonstrate(chat: Chat, env: AnyTeamEnv, task: str, seed: int) -> Iterator[Tokens]:
    observations, infos = env.reset(seed=seed, options={"task": task})
    team = Team(players.seat(unwrap(env), chat.recipe.teacher, env.agents), observations, infos)
    pupils = {agent: _Pupil(chat) for agent in env.agents}
    tools = {agent: env.tools(agent) for agent in env.agents}
    while env.agents:
        chosen = team.act(env)
        for agent, action in chosen.items():
            seen = team.observations[agent], team.infos[agent]
            pupils[agent].say(_calls(action), *seen, tools[agent])
        team.observations, _, _, _, team.infos = env.step(chosen)
        for agent in chosen:
            # TRL goes on generating until a reply has no call, so show how to stop.
            if team.infos[agent]["status"] == "finished":
                seen = team.observations[agent], team.infos[agent]
                pupils[agent].say({"content": "Done."}, *seen, tools[agent])
    team.close()
    for pupil in pupils.values():
        yield from pack(pupil.policy.transcript)


def _calls(action: Action) -> Message:
    calls = [
        {"type": "function", "function": {"name": each.name, "arguments": each.arguments}}
        for each in actions.parse(action, Limits())
        if not each.problem
    ]
    return {"tool_calls": calls}
