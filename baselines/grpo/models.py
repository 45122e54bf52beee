"""Loading and saving the model that a recipe trains."""

import contextlib
import importlib.util
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import chat_template_utils as templates

from teamgym import extras
from teamgym.baselines.grpo.recipe import GRPORecipe
from teamgym.errors import NotInstalledError, TaskError


def uses_bf16(recipe: GRPORecipe) -> bool:
    """Whether forward passes are in bfloat16. Raises `TaskError` if the GPU can't do as asked."""
    gpu = torch.cuda.is_available()
    if recipe.bf16 and gpu and not torch.cuda.is_bf16_supported():
        raise TaskError("This GPU has no bfloat16, so leave `bf16` off.")
    return gpu and torch.cuda.is_bf16_supported() if recipe.bf16 is None else recipe.bf16


def load_tokenizer(name: str) -> tuple[Any, bool]:
    """A tokenizer that reads tool calls, and whether that took another chat template.

    Raises:
        TaskError: It can't be loaded, or no template that TRL can read suits it.
    """
    tokenizer = _load(AutoTokenizer, name)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    with contextlib.suppress(ValueError):
        if tokenizer.chat_template and templates.supports_tool_calling(tokenizer):
            if getattr(tokenizer, "response_template", None) is None:
                templates.add_response_schema(tokenizer)
            return tokenizer, False
    if tokenizer.eos_token != "<|im_end|>":
        raise TaskError(
            f"TRL can't read tool calls in the chat template of {tokenizer.name_or_path}. Choose "
            "a model that it supports, or one whose turns end with <|im_end|>."
        )
    tokenizer.chat_template = templates.qwen2_5_chat_template
    return templates.add_response_schema(tokenizer), True


def load_model(recipe: GRPORecipe, warm: Path | None = None) -> Any:
    """The model to train, as the warm-up left it in `warm` if that is given.

    Weights that are trained stay in float32, in which small updates are not rounded away. The
    warm-up and GRPO train one adapter, so that a server needs only the base model.

    Raises:
        TaskError: It can't be loaded.
    """
    if not recipe.lora:
        return _load(AutoModelForCausalLM, str(warm or recipe.model), dtype=torch.float32)
    if importlib.util.find_spec("peft") is None:  # The extra had none in teamgym 0.1.
        raise NotInstalledError(f"An adapter needs peft: {extras.install_command('trl')}.")
    from peft import LoraConfig, PeftModel, get_peft_model

    dtype = torch.bfloat16 if uses_bf16(recipe) else torch.float32
    base = _load(AutoModelForCausalLM, recipe.model, dtype=dtype)
    base.get_output_embeddings().register_forward_pre_hook(_contiguous)
    if warm:
        return PeftModel.from_pretrained(base, warm, is_trainable=True)
    set_seed(recipe.seed)
    adapter = LoraConfig(
        task_type="CAUSAL_LM",
        r=recipe.lora,
        lora_alpha=2 * recipe.lora,
        target_modules="all-linear",
    )
    return get_peft_model(base, adapter)


def save(model: Any, tokenizer: Any, recipe: GRPORecipe, folder: Path) -> None:
    """Write the whole model to `folder/model`, and any adapter to `folder/adapter` too."""
    if recipe.lora:
        model.save_pretrained(folder / "adapter", selected_adapters=["default"])
        model = model.merge_and_unload(adapter_names=["default"])
    for part in (model, tokenizer):
        part.save_pretrained(folder / "model")


def _contiguous(_: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
    """Generation gives the output layer a slice, which holds each prompt's last position.

    torch multiplies such a slice by frozen weights one prompt at a time. On a CPU it copies the
    weights for each, which takes longer than all the other layers together.
    """
    return tuple(each.contiguous() for each in inputs)


def _load(kind: Any, name: str, **options: Any) -> Any:
    try:
        return kind.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise TaskError(f"Cannot load the model {name!r}: {error}") from error
