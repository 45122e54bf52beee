"""Fine-tuning a language model with TRL's GRPO. Only `recipe` imports without the extra `trl`."""
