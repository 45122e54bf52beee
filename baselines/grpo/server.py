"""Sampling from a separate vLLM server, which loads the adapter anew at each update.

It takes only HTTP and a shared folder, so vLLM can keep its own environment and its own machines.
"""

import json
import os
import shutil
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

import requests

from teamgym import cache
from teamgym.baselines.experience import Generation
from teamgym.errors import InfrastructureError, TaskError
from teamgym.model import chat_api, refusals, transport, without_secrets
from teamgym.model.records import Json

_TIMEOUT, _RETRIES, _CONNECTIONS = 3600.0, 4, 1024


class SamplingServer:
    """A vLLM server that serves the base model, and takes adapters while it runs.

    Args:
        url: Its URL, ending in `/v1`. Any key is in `VLLM_API_KEY`.
        folder: Where adapters are written. The server must see it under the same path.
    """

    def __init__(self, url: str, folder: Path) -> None:
        key = os.environ.get("VLLM_API_KEY", "").strip() or "none"
        self._server = transport.Server(url, key, _TIMEOUT, _RETRIES, _CONNECTIONS)
        self._url, self._folder = url, folder.resolve()
        self._prefix = f"teamgym-{cache.digest(str(self._folder))[:8]}-"

    def models(self) -> list[Json]:
        """The models and adapters that it serves.

        Raises:
            InfrastructureError: It can't be reached, or refuses the key.
        """
        headers = chat_api.headers(self._server.key)
        try:
            response = requests.get(f"{self._url}/models", headers=headers, timeout=60)
            response.raise_for_status()
            return list(response.json()["data"])
        except (requests.RequestException, KeyError, TypeError) as error:
            problem = without_secrets(str(error))
            raise InfrastructureError(f"{self._url} did not list its models: {problem}") from None

    def load(self, save: Callable[[Path], object]) -> str:
        """Replace this run's adapter with the one that `save` writes, and return its name.

        Each has a new name, or the server's prefix cache would answer from the older weights.

        Raises:
            TaskError: The server doesn't take the adapter.
            InfrastructureError: It can't be reached.
        """
        self.unload()
        name = self._prefix + uuid.uuid4().hex[:8]
        save(self._folder / name)
        body = {"lora_name": name, "lora_path": str(self._folder / name)}
        response = self._post("/load_lora_adapter", body)
        if response.status != 200:
            raise TaskError(
                f"{self._url} did not take the adapter: {response.text[:300]} Start it with "
                "VLLM_ALLOW_RUNTIME_LORA_UPDATING=1, --enable-lora and a --max-lora-rank of at "
                f"least the adapter's, where it can read {self._folder}."
            )
        return name

    def unload(self) -> None:
        """Remove this run's adapters, those of an attempt that was killed included."""
        for model in self.models():
            if model["id"].startswith(self._prefix):
                self._post("/unload_lora_adapter", {"lora_name": model["id"]})
        shutil.rmtree(self._folder, ignore_errors=True)

    def sample(
        self, adapter: str, prompt: list[int], max_tokens: int, stops: Sequence[int]
    ) -> Generation:
        """A reply, from the model's unaltered distribution. Any thread may call this.

        Raises:
            ContextOverflowError: The prompt is too long for the server.
            InfrastructureError: The server failed.
        """
        body = {
            "model": adapter,
            "prompt": prompt,
            "max_tokens": max_tokens,
            "stop_token_ids": list(stops),
            "logprobs": 0,
            "return_token_ids": True,
            # vLLM takes what a request leaves out from the model's generation_config.json.
            "temperature": 1.0,
            "top_p": 1.0,
            "top_k": -1,
            "min_p": 0.0,
            "repetition_penalty": 1.0,
        }
        response = self._post("/completions", body)
        if response.status != 200:
            kind = refusals.error_type(response.status, response.text, had_images=False)
            raise kind(f"{self._url} answered {response.status}: {response.text[:600]}")
        try:
            choice = json.loads(response.text)["choices"][0]
            return Generation(list(choice["token_ids"]), list(choice["logprobs"]["token_logprobs"]))
        except (ValueError, LookupError, TypeError):
            problem = f"gave no token ids and log-probabilities: {response.text[:300]}"
            raise InfrastructureError(f"{self._url} {problem}") from None

    def _post(self, path: str, body: Json) -> transport.HttpResponse:
        request = transport.HttpRequest(path, body, chat_api.headers(self._server.key))
        response = transport.post(self._server, request)
        if response.status == transport.UNREACHABLE:
            raise InfrastructureError(f"{self._url} could not be reached: {response.text}")
        return response
