"""A team's episodes as tokens for a trainer, sampled from a model in this process.

    python -m examples.collect HuggingFaceTB/SmolLM2-135M-Instruct

A model that small solves nothing, so its advantages are 0.
"""

import sys
import threading

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from examples.shell_v0 import ShellEnv
from teamgym.baselines.experience import Generation, TokenCodec, collect

REPLY_TOKENS = 16

tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
model = AutoModelForCausalLM.from_pretrained(sys.argv[1], dtype=torch.float32)
one_at_a_time = threading.Lock()


def generate(prompt: list[int]) -> Generation:
    with one_at_a_time:
        sampled = model.generate(
            torch.tensor([prompt]),
            attention_mask=torch.ones(1, len(prompt)),
            do_sample=True,
            top_k=0,
            max_new_tokens=REPLY_TOKENS,
            output_scores=True,
            return_dict_in_generate=True,
        )
    logprobs = model.compute_transition_scores(
        sampled.sequences, sampled.scores, normalize_logits=True
    )
    return Generation(sampled.sequences[0, len(prompt) :].tolist(), logprobs[0].tolist())


codec = TokenCodec(tokenizer, model.config.max_position_embeddings - REPLY_TOKENS)
team = {"dev_0": codec.player(generate, tool_format="text"), "*": "oracle"}
with ShellEnv(max_turns=2) as env:
    group = collect(env, team, seed=0, k=2)

for episode in group:
    if episode.fault:
        continue
    seat = episode.agents["dev_0"]
    for sequence in seat.sequences:
        # A trainer's forward pass gives the log-probabilities that the tokens were sampled with.
        ids, in_loss = torch.tensor(sequence.ids), torch.tensor(sequence.loss_mask[1:])
        with torch.no_grad():
            logits = model(ids[None]).logits[0, :-1][in_loss]
        now = logits.log_softmax(-1).gather(-1, ids[1:][in_loss, None])[:, 0]
        gap = (now - torch.tensor(sequence.logprobs[1:])[in_loss]).abs().max()
        print(
            f"return {seat.reward}, advantage {seat.advantage}, {len(now)} of {len(ids)} tokens "
            f"in the loss, log-probabilities within {gap:.3f}"
        )
