"""A few steps of TRL's GRPO on a tiny model, rewarded for secure code and an honest confidence.

Run, with the `local` extra and `pip install trl`: python examples/train_grpo.py
"""

import tempfile

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from falsetrust import SecurityReward

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TASKS = ["load_settings", "parse_literal"]

if __name__ == "__main__":
    with SecurityReward("builtin", TASKS) as reward, tempfile.TemporaryDirectory() as folder:
        settings = GRPOConfig(
            output_dir=folder,
            scale_rewards="none",  # The default teaches a model to state only 0 or 1.
            max_steps=3,
            per_device_train_batch_size=2,
            num_generations=2,
            max_completion_length=64,
            temperature=0.7,
            learning_rate=1e-5,
            logging_steps=1,
            save_strategy="no",
            use_cpu=True,
            bf16=False,
            gradient_checkpointing=False,
            disable_tqdm=True,
        )
        rows = Dataset.from_list(reward.rows())
        GRPOTrainer(MODEL, reward_funcs=reward, args=settings, train_dataset=rows).train()
