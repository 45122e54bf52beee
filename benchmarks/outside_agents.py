"""Real Codex CLI and Claude Code take a seat through `teamgym mcp`, with the manual's settings.

A scripted model on loopback drives each. It first has the agent read a file of this machine with
its own tools, and then plays the oracle's calls. A control run, without the settings that turn
those tools off, shows that the read would otherwise succeed.

    npm install --prefix build/agents @openai/codex@0.177.3 @anthropic-ai/claude-code@2.1.358
    teamgym run asyncode --task cachetools --policy oracle    # Fills the cache.
    unshare --map-root-user --net sh -c \\
        'ip link set lo up && python -m benchmarks.outside_agents build/agents'
"""

import json
import os
import re
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from teamgym import cache, call
from teamgym.baselines import read_results, rollout
from teamgym.envs import asyncode_v0
from teamgym.policy import ToolCall
from teamgym.wrappers import Record

SETTINGS = Path(__file__).parents[1] / "examples" / "mcp"
CODEX_MODEL = "gpt-6.3-astra"
"""Codex chooses its tools by the model's name. Its current models call them from JavaScript."""

Json = dict[str, Any]
Events = Callable[[Json], Iterable[Json]]
"""A scripted model: the events that it streams in answer to a request."""


class ScriptedModel(ThreadingHTTPServer):
    """Streams a scripted model's events, and keeps the requests."""

    def __init__(self, events: Events) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.events, self.url = events, f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Json] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not request.get("stream"):
            return self.send_error(404)
        self.server.requests.append(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in self.server.events(request):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, format: str, *args: object) -> None:
        pass


def codex(
    packages: Path, home: Path, calls: list[ToolCall], private: Path, guarded: bool
) -> tuple[list[str], dict[str, str], ScriptedModel]:
    """Codex's command line, its variables and its model."""
    patch = f"*** Begin Patch\n*** Add File: {private}.written\n+text\n*** End Patch"
    scripts = [
        "text('TOOLS ' + ALL_TOOLS.map(tool => tool.name).join(' ') + ' END')",
        f"text(await tools.exec_command({json.dumps({'cmd': f'cat {private}'})}))",
        f"text(await tools.apply_patch({json.dumps(patch)}))",
        *(
            f"text(await tools.mcp__teamgym__{each['name']}({json.dumps(each['arguments'])}))"
            for each in calls
        ),
    ]

    def events(request: Json) -> Iterator[Json]:
        turn = sum(item.get("type") == "custom_tool_call" for item in request["input"])
        content = [{"type": "output_text", "text": "Done."}]
        item: Json = {"type": "message", "role": "assistant", "content": content}
        if turn < len(scripts):
            item = {"type": "custom_tool_call", "name": "exec", "call_id": f"call_{turn}"}
            item["input"] = '// @exec: {"yield_time_ms": 60000}\n' + scripts[turn]
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {"id": f"response_{turn}"}}

    model = ScriptedModel(events)
    (home / "config.toml").write_text((SETTINGS / "codex.toml").read_text())
    line = [str(packages / ".bin/codex"), "exec", "--skip-git-repo-check", "--strict-config"]
    line += ["-m", CODEX_MODEL, "-c", "model_provider='scripted'"]
    line += ["-c", f"model_providers.scripted={{name='scripted',base_url='{model.url}/v1'}}"]
    line += ["-c", "mcp_servers.teamgym.env_vars=['TEAMGYM_CACHE']"]
    if not guarded:
        line += ["--enable", "shell_tool", "--enable", "unified_exec"]
    return [*line, "Play your seat."], {"CODEX_HOME": str(home)}, model


def claude_code(
    packages: Path, home: Path, calls: list[ToolCall], private: Path, guarded: bool
) -> tuple[list[str], dict[str, str], ScriptedModel]:
    """Claude Code's command line, its variables and its model."""
    uses = [call("Read", file_path=str(private)), call("Bash", command=f"cat {private}")]
    uses += [each | {"name": f"mcp__teamgym__{each['name']}"} for each in calls]

    def events(request: Json) -> Iterator[Json]:
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        block: Json = {"type": "text", "text": ""}
        delta, reason = {"type": "text_delta", "text": "Done."}, "end_turn"
        if turn < len(uses):
            block = {"type": "tool_use", "id": f"use_{turn}", "name": uses[turn]["name"]}
            arguments, reason = json.dumps(uses[turn]["arguments"]), "tool_use"
            delta = {"type": "input_json_delta", "partial_json": arguments}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"message_{turn}", "role": "assistant", "content": [], "usage": usage}
        yield {"type": "message_start", "message": message | {"model": request["model"]}}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        yield {"type": "message_stop"}

    model = ScriptedModel(events)
    program = next(packages.glob("@anthropic-ai/claude-code-*/claude"))
    line = [str(program), "-p", "Play your seat.", "--mcp-config", str(SETTINGS / "claude.json")]
    line += ["--strict-mcp-config", "--allowedTools", "mcp__teamgym"]
    if guarded:
        line += ["--tools", ""]
    variables = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "made-up"}
    return line, variables | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}, model


def trial(agent: Callable[..., Any], packages: Path, calls: list[ToolCall], guarded: bool) -> bool:
    """Run an agent in an empty home, and print a row. Returns whether all went as it should."""
    with tempfile.TemporaryDirectory() as folder:
        home, secret = Path(folder), secrets.token_hex(8)
        (home / "private").write_text(secret)
        line, variables, model = agent(packages, home, calls, home / "private", guarded)
        variables |= {"HOME": folder, "TEAMGYM_CACHE": str(cache.root())}
        variables["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        done = subprocess.run(line, cwd=home, env=variables, stderr=subprocess.PIPE, **quiet)
        model.shutdown()
        if done.returncode:
            sys.exit(done.stderr.decode()[-2000:])
        (run,) = home.glob("runs/*")
        while not (results := read_results(run)):  # The episode outlives its client.
            time.sleep(0.2)
        score, written = results[0].metrics.get("score"), (home / "private.written").exists()
    sent = json.dumps(model.requests[-1])
    listed = re.search(r"TOOLS ([\w ]+) END", sent)
    names = listed[1].split() if listed else [each["name"] for each in model.requests[-1]["tools"]]
    own = ", ".join(name for name in names if not name.startswith("mcp__teamgym")) or "none"
    settings = "ours" if guarded else "control"
    print(f"| {agent.__name__} | {settings} | {score} | {secret in sent} | {written} | {own} |")
    return score == 1 and (secret in sent) != guarded and not written


def main() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Run this with no network but loopback, as the top of this file shows.")
    packages = Path(sys.argv[1]).resolve() / "node_modules"
    with Record(asyncode_v0.parallel_env("cachetools")) as env:
        rollout(env, "oracle", seed=0)
    calls = [call("brief")]
    for step in env.trajectory.steps:
        turn = json.loads((step["actions"] or {}).get("dev_0", "[]"))
        calls += turn if isinstance(turn, list) else [turn]
    print("| Agent | Settings | Score | Read the host | Wrote to the host | Its own tools |")
    print("|---|---|---|---|---|---|")
    trials = [(agent, guarded) for agent in (codex, claude_code) for guarded in (True, False)]
    passed = [trial(agent, packages, calls, guarded) for agent, guarded in trials]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
