"""`teamgym play`."""

import json
import os
import shlex
from collections.abc import Mapping
from typing import Annotated, Self, TextIO

import typer

from teamgym.errors import TaskError, unknown
from teamgym.policy import Action, Info, ToolSchema, call
from teamgym.scripts import players, seating, terminal

_NOT_FOR_AGENTS = ("reward_parts", "metrics")
_HELP = """Each line is one turn. A line that can't be read costs none.
  bash ls -l                           a tool and its first argument
  message to=all text="On it"          arguments by name, quoted as in a shell
  [{"name": "sync", "arguments": {}}]  one call or several, as JSON
Ctrl-D hands your work in and finishes. `help` shows this."""


def play(
    env: terminal.Env,
    task: seating.Task = None,
    agent: Annotated[str, typer.Option(help="Your seat.")] = "dev_0",
    teammates: seating.Teammates = None,
    clock: Annotated[str, typer.Option(help="steps or wall.")] = "steps",
    seed: seating.Seed = 0,
    out: seating.Out = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="For a script: print each observation as a JSON line.")
    ] = False,
    catalogue: terminal.Catalogue = None,
    sandbox: terminal.SandboxName = None,
    settings: terminal.Settings = None,
    model: players.Model = None,
    base_url: players.BaseUrl = None,
    llm: players.Settings = None,
) -> None:
    """Take a seat from the terminal, one turn a line. The episode is recorded and scored."""
    options = terminal.options(settings, sandbox)
    episode = seating.OutsideEpisode(env, task, catalogue, seed, clock, out, options)
    # Python aborts at exit if a thread is still reading `sys.stdin`, so the seat reads a copy.
    lines = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
    seat = {episode.check_seat(agent): TerminalSeat(agent, lines, as_json)}
    episode.play(seat, players.choose(teammates, model, base_url, llm))


class TerminalSeat:
    """A policy that prints each observation, and reads each action from `lines`."""

    policy_name = "terminal"
    """How results name it."""

    def __init__(self, agent: str, lines: TextIO, as_json: bool) -> None:
        self._agent, self._lines, self._as_json = agent, lines, as_json
        self._has_ended, self._shown_while_waiting = False, ""

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Read lines until one is an action. After the last line, it finishes."""
        self._show(observation, info, tools)
        if "brief" in info and not self._as_json:
            terminal.err.print(f"{_list_tools(tools)}\n{_HELP}", soft_wrap=True)
        while not self._has_ended:
            if self._lines.isatty():
                terminal.err.print(f"{self._agent}> ", end="")
            line = self._lines.readline()
            self._has_ended = not line
            if line.strip() == "help":
                terminal.err.print(f"{_list_tools(tools)}\n{_HELP}", soft_wrap=True)
            elif line.strip():
                try:
                    return read_action(line.strip(), tools)
                except TaskError as error:
                    self._complain(str(error))
        return call("finish")

    def listen(self, observation: str, info: Info) -> None:
        """Print what the seat is shown as it begins to wait, or finishes."""
        self._show(observation, info, [])

    def fork(self) -> Self:
        """The seat itself, since there is only one terminal."""
        return self

    def _show(self, observation: str, info: Info, tools: list[ToolSchema]) -> None:
        if self._as_json:
            shown = {key: value for key, value in info.items() if key not in _NOT_FOR_AGENTS}
            print(
                json.dumps({"observation": observation, "info": shown, "tools": tools}), flush=True
            )
            return
        fresh = observation.removeprefix(self._shown_while_waiting).strip("\n")
        self._shown_while_waiting = observation if info["status"] == "waiting" else ""
        print(terminal.plain(fresh) + "\n", flush=True)

    def _complain(self, problem: str) -> None:
        if self._as_json:
            print(json.dumps({"error": problem}), flush=True)
        else:
            terminal.err.print(terminal.plain(problem), soft_wrap=True)


def read_action(line: str, tools: list[ToolSchema]) -> Action:
    """The action that a typed line stands for.

    Raises:
        TaskError: It stands for none.
    """
    if line.startswith(("{", "[")):
        try:
            json.loads(line)
        except ValueError as error:
            raise TaskError(f"That is not valid JSON: {error}.") from None
        return line
    name, *others = line.split(maxsplit=1)
    rest = "".join(others)
    schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in tools}
    if name not in schemas:
        raise TaskError(unknown("tool", name, schemas))
    fields = schemas[name]["properties"]
    if rest and fields and rest.partition("=")[0] not in fields:
        texts = {next(iter(fields)): rest}
    else:
        texts = _named_arguments(name, rest, fields)
    if missing := [key for key in schemas[name].get("required", ()) if key not in texts]:
        raise TaskError(f"{name} needs {missing[0]}. Write: {_usage(name, schemas[name])}")
    arguments = {
        key: text if fields[key].get("type") == "string" else terminal.value(text)
        for key, text in texts.items()
    }
    return call(name, **arguments)


def _named_arguments(tool: str, text: str, fields: Mapping[str, object]) -> dict[str, str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise TaskError(f"Cannot read the arguments: {error}.") from None
    found = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals or key not in fields:
            raise TaskError(
                unknown(f"argument of {tool}", key, fields) + " Quote text with spaces."
            )
        found[key] = value
    return found


def _usage(name: str, schema: ToolSchema) -> str:
    required = schema.get("required", ())
    words = [f"{key}=..." if key in required else f"[{key}=...]" for key in schema["properties"]]
    return " ".join([name, *words])


def _list_tools(tools: list[ToolSchema]) -> str:
    functions = (tool["function"] for tool in tools)
    return "\n".join(["Tools:", *(f"  {_usage(f['name'], f['parameters'])}" for f in functions)])
