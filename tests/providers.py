"""Scripted servers for OpenAI's Responses API and Anthropic's Messages API.

Each refuses what its provider's documentation says that it refuses. They are scripted as a
`ModelServer` is, and think before every reply.
"""

import hashlib
import json

import pydantic
from openai.types import responses

from tests.model_server import ModelServer, refusal

_ITEM = pydantic.TypeAdapter(
    responses.EasyInputMessage
    | responses.ResponseOutputMessage
    | responses.ResponseReasoningItem
    | responses.ResponseFunctionToolCall
    | responses.response_input_item.FunctionCallOutput
)


class ResponsesServer(ModelServer):
    path = "/responses"

    def route(self, path, headers, request):
        if path.endswith("/chat/completions"):
            return refusal("Function tools with reasoning_effort need /v1/responses.")
        return super().route(path, headers, request)

    def broken_rule(self, request):
        if unknown := request.keys() - responses.ResponseCreateParams.__args__[0].__annotations__:
            return f"Unknown parameters: {unknown}"
        if "temperature" in request:
            return "Unsupported parameter: 'temperature' is not supported with this model."
        for tool in request.get("tools", ()):
            responses.FunctionTool.model_validate(tool)
        items = [_ITEM.validate_python(item) for item in request["input"]]
        for before, item, after in zip([None, *items], items, [*items[1:], None], strict=False):
            if item.type == "reasoning" and not item.encrypted_content:
                return "Items are not kept when `store` is false."
            if item.type == "reasoning" and not getattr(after, "id", None):
                return "Reasoning was given without the item that follows it."
            if item.type == "function_call" and not getattr(before, "id", None):
                return "A call was given without its reasoning."
        calls, results = (
            sorted(item.call_id for item in items if item.type == kind)
            for kind in ("function_call", "function_call_output")
        )
        return None if calls == results else "A call has no output."

    def body(self, answer, request):
        n = len(self.requests)
        thought = {"type": "reasoning", "id": f"rs_{n}", "summary": [], "status": None}
        if "reasoning.encrypted_content" in request.get("include", ()):
            thought["encrypted_content"] = f"thought-{n}"
        output = [thought]
        if isinstance(answer, list):
            for index, each in enumerate(answer):
                ids = {"id": f"fc_{n}_{index}", "call_id": f"call_{n}_{index}"}
                arguments = json.dumps(each["arguments"])
                output.append({"type": "function_call", **ids, **each, "arguments": arguments})
        elif answer:
            part = {"type": "output_text", "text": answer, "annotations": []}
            said = {"role": "assistant", "content": [part], "status": "completed"}
            output.append({"type": "message", "id": f"msg_{n}", "phase": "commentary", **said})
        usage = {"input_tokens": 100, "output_tokens": 10}
        return {"output": output, "error": None, "usage": usage}


class MessagesServer(ModelServer):
    """It counts a block as a token, and caches the prompt up to each mark."""

    path = "/messages"

    def __init__(self, answer):
        super().__init__(answer)
        self.cache = set()

    def route(self, path, headers, request):
        if "Authorization" in headers or not (
            headers["x-api-key"] and headers["anthropic-version"]
        ):
            return refusal("Bad headers.", 401)
        return super().route(path, headers, request)

    def broken_rule(self, request):
        turns, blocks = request["messages"], _blocks(request)
        if "max_tokens" not in request or sum("cache_control" in each for each in blocks) > 4:
            return "It needs max_tokens, and takes four cache marks at most."
        if [turn["role"] for turn in turns] != ["user", "assistant"] * (len(turns) // 2) + ["user"]:
            return "Roles must alternate."
        for number, block in enumerate(blocks):
            if block.get("type") == "text" and not block["text"].strip():
                return "Text must not be blank."
            if block.get("type") == "thinking" and block["signature"] != _digest(blocks[:number]):
                return "The thinking is bound to a different conversation."
        for said, answered in zip(turns[1::2], turns[2::2], strict=True):
            if not said["content"] or said["content"][-1]["type"] == "thinking":
                return "A turn must not be empty, or end with thinking."
            owed = [block["id"] for block in said["content"] if block["type"] == "tool_use"]
            if owed != [block.get("tool_use_id") for block in answered["content"][: len(owed)]]:
                return "Results must come first in the next turn."
        return None

    def body(self, answer, request):
        n, blocks = len(self.requests), _blocks(request)
        content = [{"type": "thinking", "thinking": f"thought-{n}", "signature": _digest(blocks)}]
        if isinstance(answer, str):
            content.append({"type": "text", "text": answer, "citations": None})
        else:
            for index, each in enumerate(answer):
                use = {"id": f"toolu_{n}_{index}", "name": each["name"], "input": each["arguments"]}
                content.append({"type": "tool_use", **use})
        marks = [end for end, block in enumerate(blocks, 1) if "cache_control" in block]
        looked_at = {end for mark in marks for end in range(max(mark - 20, 0), mark + 1)}
        read = max((end for end in looked_at if _digest(blocks[:end]) in self.cache), default=0)
        self.cache.update(_digest(blocks[:end]) for end in marks)
        written = max(marks, default=0) - read
        usage = {
            "input_tokens": len(blocks) - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "output_tokens": 10,
        }
        reason = "tool_use" if isinstance(answer, list) else "end_turn"
        return {"content": content, "stop_reason": reason, "usage": usage}


def _blocks(request):
    said = [block for turn in request["messages"] for block in turn["content"]]
    return [*request.get("tools", ()), *request.get("system", ()), *said]


def _digest(blocks):
    plain = [{k: v for k, v in block.items() if k != "cache_control"} for block in blocks]
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()
