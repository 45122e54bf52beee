import json

import huggingface_hub.constants
import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast
from trl.chat_template_utils import qwen2_5_chat_template

from teamgym.baselines.grpo import team
from teamgym.baselines.grpo.training import train
from tests.baselines.grpo.tiny import recipe

WORDS = [
    '<tool_call>\n{"name": "write_file", "arguments": {"path": "greet.sh", "content": "',
    '<tool_call>\n{"name": "write_file", "arguments": {"path": "part.sh", "content": "',
    '"}}\n</tool_call>',
    'echo \\"Hello, $1!\\"\\n',
    'echo \\"Goodbye, $1!\\"\\n',
    '<tool_call>\n{"name": "finish", "arguments": {}}\n</tool_call>',
    "wrong",
    "Done.",
]


@pytest.fixture(scope="package", autouse=True)
def quiet():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_TELEMETRY", True)
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="package")
def untrained(tmp_path_factory):
    """A random model with no chat template. A call is three of its tokens, so it learns quickly."""
    folder, pieces = tmp_path_factory.mktemp("untrained"), ByteLevelBPETokenizer()
    with recipe("-").make_env() as env:
        text = [qwen2_5_chat_template, *env.reset()[0].values(), json.dumps(env.tools("dev_0"))]
    pieces.train_from_iterator(text, min_frequency=1, show_progress=False)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, eos_token="<|im_end|>")
    tokenizer.add_tokens(["<|im_start|>", *WORDS])
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=64,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=8192,
        bos_token_id=None,
        eos_token_id=tokenizer.eos_token_id,
    )
    torch.manual_seed(0)
    LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="package")
def warm(untrained, tmp_path_factory):
    """It has imitated a teacher who is right half of the time."""
    out = tmp_path_factory.mktemp("warm")
    teacher = "tests.baselines.grpo.tiny:Erratic"
    train(out, recipe(untrained, teacher=teacher, warm_up=150, warm_up_rate=6e-3, steps=0))
    return str(out / "model")


@pytest.fixture
def batches(monkeypatch):
    """Every batch that the all-seats trainer makes."""
    made, tensors = [], team.batches.tensors

    def spy(*arguments):
        made.append(tensors(*arguments))
        return made[-1]

    monkeypatch.setattr(team.batches, "tensors", spy)
    return made
