"""A chat model in a seat of any environment."""

from teamgym.baselines.llm.policy import LLM, LLMPolicy
from teamgym.baselines.llm.transcript import Transcribed, Transcript

__all__ = ["LLM", "LLMPolicy", "Transcribed", "Transcript"]
