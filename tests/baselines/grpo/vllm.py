"""A stand-in for vLLM's routes that the recipe uses. It really loads adapters, and samples."""

import json
import threading

import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM

from tests.model_server import ModelServer, Response, _Handler, refusal


class _Listing(_Handler):
    def do_GET(self):
        body = json.dumps({"data": [{"id": name} for name in ["base", *self.server.adapters]]})
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())


class AdapterServer(ModelServer):
    def __init__(self, model, *, takes_adapters=True):
        super().__init__(None)
        self.RequestHandlerClass = _Listing
        self.model, self.takes_adapters, self.lock = model, takes_adapters, threading.Lock()
        self.adapters, self.loaded, self.sampled = {}, [], []

    def route(self, path, headers, request):
        with self.lock:
            if path.endswith("/v1/load_lora_adapter") and self.takes_adapters:
                base = AutoModelForCausalLM.from_pretrained(self.model)
                merged = PeftModel.from_pretrained(base, request["lora_path"]).merge_and_unload()
                self.adapters[request["lora_name"]] = merged
                self.loaded.append(torch.nn.utils.parameters_to_vector(merged.parameters()))
                return Response(200, "Success")
            if path.endswith("/v1/unload_lora_adapter"):
                del self.adapters[request["lora_name"]]
                return Response(200, "Success")
            if path.endswith("/v1/completions"):
                return Response(200, {"choices": [self.sample(request)]})
        return refusal("Not Found", 404)

    @torch.no_grad()
    def sample(self, request):
        model, ids, logprobs = self.adapters[request["model"]], [], []
        while len(ids) < request["max_tokens"] and not set(ids) & set(request["stop_token_ids"]):
            prompt = torch.tensor([request["prompt"] + ids])
            scores = model(prompt, logits_to_keep=1).logits[0, -1].log_softmax(-1)
            ids.append(torch.multinomial(scores.exp(), 1).item())
            logprobs.append(scores[ids[-1]].item())
        self.sampled.append((request["prompt"], ids))
        return {"token_ids": ids, "logprobs": {"token_logprobs": logprobs}}
