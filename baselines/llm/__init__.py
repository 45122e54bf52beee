"""A chat model in a seat of any environment."""

from teamgym.baselines.llm.policy import LLM, LLMPolicy
from teamgym.baselines.llm.transcript import Transcript

__all__ = ["LLM", "LLMPolicy", "Transcript"]
