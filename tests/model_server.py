"""A scripted server on loopback that speaks OpenAI's chat API. `providers.py` has the others.

    with ModelServer(lambda request: "Hello") as server:
        ChatModel(name="m", base_url=server.url).ask("Be brief.", "Hi")

`answer` gets each request's body. It returns text, a list of `teamgym.call`s, a `completion`, or
a `Response`. In its place, a list gives one answer for each request, and the last one repeats.
The check before a run is answered by the server itself and kept in `probes`, unless
`script_probes` is set.
"""

import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from teamgym.model.client import PROBE


@dataclass
class Response:
    status: int
    body: object = ""
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


HANG_UP = Response(0)


def refusal(message, status=400):
    return Response(status, {"error": {"message": message}})


def completion(text=None, calls=(), *, usage=(100, 10), **choice):
    message = {"role": "assistant", "content": text}
    if calls:
        message["tool_calls"] = [
            {
                "id": f"id{index}",
                "type": "function",
                "function": {"name": each["name"], "arguments": json.dumps(each["arguments"])},
            }
            for index, each in enumerate(calls)
        ]
    reason = "tool_calls" if calls else "stop"
    body = {"choices": [{"index": 0, "message": message, "finish_reason": reason, **choice}]}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return body


def broken_rule(messages):
    """What OpenAI's own server would refuse: each call needs its result, directly after it."""
    owed = []
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in owed or not isinstance(message["content"], str):
                return "A tool message answers no call."
            owed.remove(message["tool_call_id"])
        elif owed:
            break
        else:
            owed = [each["id"] for each in message.get("tool_calls", ())]
    return "A tool call has no result." if owed else None


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 1024
    path = "/chat/completions"
    numbers = itertools.count()

    def __init__(self, answer, *, script_probes=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests, self.keys = answer, [], []
        self.probes, self.script_probes = [], script_probes
        # Ports come round again, and the client remembers what each URL has refused.
        self.url = f"http://127.0.0.1:{self.server_port}/{next(self.numbers)}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def route(self, path, headers, request):
        if not path.endswith(f"/v1{self.path}"):
            return refusal(f"No route {path}", 404)
        return self.respond(request)

    def broken_rule(self, request):
        return broken_rule(request["messages"])

    def body(self, answer, request):
        return completion(answer) if isinstance(answer, str) else completion(calls=answer)

    def respond(self, request):
        if PROBE in str(request) and not self.script_probes:
            self.probes.append(request)
            return Response(200, self.body("OK", request))
        self.requests.append(request)
        if problem := self.broken_rule(request):
            return refusal(problem)
        if callable(self.answer):
            answer = self.answer(request)
        else:
            answer = self.answer[min(len(self.requests), len(self.answer)) - 1]
        if isinstance(answer, str | list):
            answer = self.body(answer, request)
        return answer if isinstance(answer, Response) else Response(200, answer)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.append(self.headers.get("Authorization", "").removeprefix("Bearer "))
        response = self.server.route(self.path, self.headers, request)
        if response is HANG_UP:
            return
        body = response.body if isinstance(response.body, str) else json.dumps(response.body)
        self.send_response(response.status)
        for name, value in {"Content-Type": "application/json", **response.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
