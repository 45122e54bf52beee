"""verl's inference servers as the model of a seat."""

import asyncio
import time
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from verl.experimental.agent_loop.tool_parser import ToolParser
from verl.tools.schemas import OpenAIFunctionToolSchema
from verl.workers.rollout.llm_server import LLMServerClient

from teamgym.baselines.experience import Generation, TokenCodec
from teamgym.errors import InfrastructureError
from teamgym.model import Message, Reply, tool_calls
from teamgym.policy import ToolSchema


class SeatSampler:
    """Samples one seat's replies, token in and token out.

    Args:
        client: verl's way to its servers.
        codec: Turns the seat's history into tokens.
        parser: Reads the calls in a reply.
        sampling: The parameters of each request.

    Attributes:
        seconds: The time spent waiting for replies.
        versions: The training steps of the weights that sampled them.
    """

    def __init__(
        self,
        client: LLMServerClient,
        codec: TokenCodec,
        parser: ToolParser,
        sampling: Mapping[str, Any],
    ) -> None:
        self._client, self._codec, self._parser = client, codec, parser
        self._sampling = dict(sampling)
        if parser.stop_token_ids:
            stops = {*(sampling.get("stop_token_ids") or ()), *parser.stop_token_ids}
            self._sampling["stop_token_ids"] = sorted(stops)
        self._session = uuid.uuid4().hex  # verl keeps a session on one server, which has its cache.
        self.seconds = 0.0
        self.versions: set[int] = set()

    async def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        """The model's next message.

        Raises:
            ContextOverflowError: The history leaves no room for a reply.
            InfrastructureError: The server gave up on the request.
        """
        prompt = await asyncio.to_thread(self._codec.encode, messages, tools)
        started = time.monotonic()
        output = await self._client.generate(
            self._session, prompt_ids=prompt.ids, sampling_params=dict(self._sampling)
        )
        self.seconds += time.monotonic() - started
        if output.stop_reason in ("abort", "aborted") or not output.token_ids:
            raise InfrastructureError("verl's server aborted a request, so its reply is not whole.")
        for key in ("min_global_steps", "max_global_steps"):
            if output.extra_fields.get(key) is not None:
                self.versions.add(output.extra_fields[key])
        message = await self._read(output.token_ids, tools) if tools else None
        return self._codec.decode(prompt, Generation(output.token_ids, output.log_probs), message)

    async def _read(self, ids: list[int], tools: Sequence[ToolSchema]) -> Message:
        schemas = [OpenAIFunctionToolSchema.model_validate(_typed(tool)) for tool in tools]
        text, found = await self._parser.extract_tool_calls(ids, schemas)
        message: Message = {
            "content": text.removesuffix(self._codec.tokenizer.eos_token or "").rstrip()
        }
        if found:
            message["tool_calls"] = tool_calls.normalised(
                {"id": each.tool_call_id, "function": each.model_dump()} for each in found
            )
        return message


def _typed(tool: ToolSchema) -> ToolSchema:
    """A tool with only the types of its parameters. verl's parsers need one for each."""
    function = tool["function"]
    schemas = function["parameters"]["properties"]
    properties = {name: {"type": each.get("type", "object")} for name, each in schemas.items()}
    parameters = {"type": "object", "properties": properties, "required": []}
    return tool | {"function": function | {"parameters": parameters}}
