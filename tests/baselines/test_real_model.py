"""Whole episodes against transformers' own server, with a real model too small to solve them."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download
from transformers import AutoTokenizer

from teamgym import baselines
from teamgym.baselines import LLM, replay
from teamgym.baselines.llm import Transcript
from teamgym.baselines.runner.results import TRANSCRIPTS
from tests.baselines.scenes import eventually

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def model(tmp_path):
    folder = snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, log = probe.getsockname()[1], tmp_path / "server.log"
    line = [Path(sys.executable).with_name("transformers"), "serve", folder, "--dtype", "float32"]
    line += ["--host", "127.0.0.1", "--port", str(port), "--log-level", "info"]
    variables = os.environ | {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
    with (
        log.open("w") as output,
        subprocess.Popen(line, env=variables, stdout=output, stderr=output) as server,
    ):
        try:
            eventually(lambda: "Uvicorn running" in log.read_text(), server)
            yield {"name": folder, "base_url": f"http://127.0.0.1:{port}/v1"}
        finally:
            server.kill()


def test_a_real_model_plays_in_both_tool_formats_and_its_prompts_are_recovered(tmp_path, model):
    settings = model | {"max_tokens": 12, "temperature": 0, "max_retries": 0}
    team = {"dev_0": LLM(**settings), "dev_1": LLM(**settings, tool_format="text")}
    run = baselines.run("asyncode", "cachetools", policy=team, max_turns=2, out=tmp_path / "run")
    (result,) = run.results
    assert (result.error, result.end_reason, result.metrics["score"]) == (None, "finished", 0)
    assert replay(run.folder / result.trajectory) is None
    tokenizer = AutoTokenizer.from_pretrained(model["name"])
    for agent, stored in result.document(run.folder, TRANSCRIPTS)["agents"].items():
        samples, usage = list(Transcript(**stored)), result.usage[agent]
        ids = [
            tokenizer.apply_chat_template(sample.prompt, add_generation_prompt=True)["input_ids"]
            for sample in samples
        ]
        assert len(samples) == 2 and all(sample.completion["content"] for sample in samples)
        assert (usage["prompt_tokens"], usage["estimated"]) == (sum(map(len, ids)), False)
    responses = LLM(**settings, api="responses")
    greeting = [{"role": "user", "content": "Hi"}]
    said = responses.complete(greeting)
    again = responses.complete([*greeting, said.message, {"role": "user", "content": "Go on"}])
    assert said.text == LLM(**settings).complete(greeting).text
    assert again.usage.prompt_tokens > said.usage.tokens and not again.usage.estimated
