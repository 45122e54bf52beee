"""Imitation before GRPO, which learns nothing from a model that never calls a tool."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from transformers import DataCollatorForSeq2Seq, PrinterCallback, Trainer, TrainingArguments

from teamgym.baselines.experience.sequences import TokenSequence, pack
from teamgym.baselines.grpo.chat import RecipeCodec
from teamgym.baselines.grpo.dial import Dial
from teamgym.envs.base import actions, players
from teamgym.envs.base.team import Team
from teamgym.model import Message, Reply
from teamgym.policy import Action, Info, ToolSchema
from teamgym.sandbox import Limits
from teamgym.wrappers.base import AnyTeamEnv, unwrap

_IGNORED = -100
"""The label of a token that transformers leaves out of the loss."""


class _ImitatingSeat:
    """An llm policy whose replies are dictated, which gives a transcript to imitate."""

    def __init__(self, chat: RecipeCodec) -> None:
        self._chat, self.policy = chat, chat.player(self._complete)()
        self._said: Message = {}

    def say(self, said: Message, observation: str, info: Info, tools: list[ToolSchema]) -> None:
        """Take one turn, with `said` as the model's reply."""
        self._said = {"role": "assistant", "content": ""} | said
        self.policy.act(observation, info, tools)

    def _complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        chat = self._chat
        return chat.reply(chat.prompt(messages, tools), chat.completion(self._said))


def demonstrations(chat: RecipeCodec) -> list[TokenSequence]:
    """Play the teacher's episodes at the dial's first level, for a sequence an update."""
    recipe = chat.recipe
    found: list[TokenSequence] = []
    with recipe.make_env(Dial(recipe.levels())) as env:
        for seed, task in enumerate(itertools.cycle(recipe.task_names())):
            found += _demonstrate(chat, env, task, seed)
            if len(found) >= recipe.warm_up:
                break
    return found


def imitate(model: Any, chat: RecipeCodec, folder: Path, machine: dict[str, Any]) -> list[float]:
    """Train `model` on demonstrations and save it in `folder`. Returns each update's loss."""
    recipe = chat.recipe
    examples = [
        {
            "input_ids": each.ids,
            "labels": [
                id_ if own else _IGNORED for id_, own in zip(each.ids, each.loss_mask, strict=True)
            ],
        }
        for each in demonstrations(chat)
    ]
    arguments = TrainingArguments(
        str(folder),
        max_steps=recipe.warm_up,
        learning_rate=recipe.warm_up_rate,
        save_strategy="no",
        **machine,
    )
    collator = DataCollatorForSeq2Seq(chat.tokenizer)
    trainer = Trainer(model, arguments, collator, examples, processing_class=chat.tokenizer)
    trainer.remove_callback(PrinterCallback)
    trainer.train()
    trainer.save_model()
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


def _demonstrate(
    chat: RecipeCodec, env: AnyTeamEnv, task: str, seed: int
) -> Iterator[TokenSequence]:
    observations, infos = env.reset(seed=seed, options={"task": task})
    team = Team(players.seat(unwrap(env), chat.recipe.teacher, env.agents), observations, infos)
    seats = {agent: _ImitatingSeat(chat) for agent in env.agents}
    tools = {agent: env.tools(agent) for agent in env.agents}
    while env.agents:
        chosen = team.act(env)
        for agent, action in chosen.items():
            seen = team.observations[agent], team.infos[agent]
            seats[agent].say(_as_reply(action), *seen, tools[agent])
        team.observations, _, _, _, team.infos = env.step(chosen)
        for agent in chosen:
            # In one seat, TRL goes on generating until a reply has no call, so show how to stop.
            if team.infos[agent]["status"] == "finished" and not chat.recipe.all_seats:
                seen = team.observations[agent], team.infos[agent]
                seats[agent].say({"content": "Done."}, *seen, tools[agent])
    team.close()
    for seat in seats.values():
        yield from pack(seat.policy.transcript)


def _as_reply(action: Action) -> Message:
    calls = [
        {"type": "function", "function": {"name": each.name, "arguments": each.arguments}}
        for each in actions.parse(action, Limits())
        if not each.problem
    ]
    words = action.get("content") if isinstance(action, Mapping) else None
    return {"content": words or "", "tool_calls": calls}
