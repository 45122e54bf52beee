# GRPO with LoRA for every seat of asyncode_v1, on one node with 8 GPUs. It has not run on a GPU.
#
#   python -m verl.trainer.main_ppo --config-path "$PWD/examples/trainers" --config-name verl

hydra:
  searchpath: [pkg://verl.trainer.config]
defaults: [ppo_trainer, _self_]

data:
  custom_cls: {path: pkg://teamgym.wrappers.verl, name: TeamGymDataset}
  train_files: train  # Splits or tasks, by name.
  val_files: test
  train_batch_size: 16
  val_max_samples: 32
  # A sequence may divide the sum of these two between its prompt and its replies in any way.
  max_prompt_length: 8192
  max_response_length: 24576
  teamgym:
    env: asyncode_v1
    options: {removed: 0.1, checks: final, max_turns: 30}
    seeds: 16
    reply_tokens: 4096

algorithm:
  adv_estimator: grpo

actor_rollout_ref:
  model:
    path: Qwen/Qwen3-8B
    lora_rank: 32
    lora_alpha: 64
  actor:
    optim: {lr: 1.0e-5}
    ppo_mini_batch_size: 16
    use_dynamic_bsz: true
    ppo_max_token_len_per_gpu: 32768
    use_kl_loss: true
    kl_loss_coef: 0.001
  rollout:
    name: vllm
    n: 8
    tensor_model_parallel_size: 1
    load_format: safetensors
    max_model_len: 32768
    calculate_log_probs: true
    multi_turn: {format: hermes}  # The parser of the model's tool calls.

trainer:
  project_name: teamgym
  experiment_name: asyncode
  logger: [console, tensorboard]
  n_gpus_per_node: 8
  total_epochs: 1
  save_freq: 25
  test_freq: 25
  v1:
    sampler: {sync_refill_failed_groups: true}

ray_kwargs:
  ray_init:
    include_dashboard: false
