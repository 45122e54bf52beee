"""mini-swe-agent, with its own loop, prompts and model layer, in every seat.

    pip install mini-swe-agent
    MSWEA_MODEL_NAME=openai/NAME OPENAI_BASE_URL=URL OPENAI_API_KEY=KEY \\
        teamgym run asyncode --policy examples.mini_swe_agent:agent

Its model layer wants a key even for a server that takes none. Any text will do.
"""

from typing import Any

from minisweagent.agents.default import DefaultAgent
from minisweagent.config import get_config_from_spec
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models import get_model

from teamgym.wrappers import Seat


class SeatEnvironment(LocalEnvironment):
    """Runs each command as one turn of the seat, in its sandbox."""

    def __init__(self, seat: Seat) -> None:
        super().__init__()
        self.seat = seat

    def execute(self, action: dict[str, Any], *_: Any, **__: Any) -> dict[str, Any]:
        result = self.seat.call("bash", command=action["command"])
        news = "".join(f"\n[{e['type']}] {e['text']}" for e in self.seat.info["events"])
        output = {"output": result["text"] + news, "returncode": result["exit_code"]}
        self._check_finished(output)
        return output | {"exception_info": ""}


class ChargedAgent(DefaultAgent):
    def add_messages(self, *messages: dict[str, Any]) -> list[dict[str, Any]]:
        for message in messages:
            if usage := message.get("extra", {}).get("response", {}).get("usage"):
                self.env.seat.charge(usage["prompt_tokens"], usage["completion_tokens"])
        return super().add_messages(*messages)


@Seat.player
def agent(seat: Seat) -> None:
    config = get_config_from_spec("mini")
    model = get_model(config=config["model"] | {"cost_tracking": "ignore_errors"})
    seat.model = model.config.model_name
    ChargedAgent(model, SeatEnvironment(seat), **config["agent"]).run(seat.brief)
