"""The peak memory of training RoSE at the paper's size: RoBERTa-large, batch 4, 512 tokens, AdamW, random weights.

    python benchmarks/paper_size.py

Without a GPU, this process's peak resident memory in fp32 stands in as an estimate.
"""

import resource

import torch

from rolecall import RoseConfig, RoseForMultiEventArgExtraction
from rolecall_core.precision import computes_bf16

BATCH, TOKENS, WORDS, EVENTS, ROLES = 4, 512, 250, 16, 4


def train_two_steps(device: str) -> None:
    """The second step holds the optimiser's state as well."""
    roles = [{"role": f"role {number}", "slots": 1} for number in range(ROLES)]
    large = {"hidden_size": 1024, "num_hidden_layers": 24, "num_attention_heads": 16, "intermediate_size": 4096}
    config = RoseConfig(schema=[{"type": "event", "roles": roles}], cross_attention=True, trigger_head=False, **large)
    model = RoseForMultiEventArgExtraction(config).to(device).train()
    optimizer = torch.optim.AdamW(model.parameters(), 2e-5, fused=True)
    slots, words = torch.arange(EVENTS * ROLES), torch.arange(WORDS)
    row = {
        "input_ids": torch.arange(10, 10 + TOKENS),
        "word_starts": words,
        "word_ends": words,
        "trigger_positions": 1 + 10 * torch.arange(EVENTS),
        "slot_positions": TOKENS - 1 - slots,
        "slot_events": slots // ROLES,
        "slot_nodes": slots % ROLES,
        "labels": torch.stack([slots, slots], 1),
    }
    batch = {name: torch.stack([values] * BATCH).to(device) for name, values in row.items()}
    for _ in range(2):
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda" and computes_bf16(device)):
            loss = model(**batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()


if __name__ == "__main__":
    if torch.cuda.is_available():
        train_two_steps("cuda")
        print(f"{torch.cuda.get_device_name()}: {torch.cuda.max_memory_reserved() / 1e9:.1f} GB reserved (target 24)")
    else:
        train_two_steps("cpu")
        print(
            f"CPU, fp32: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.1f} GB resident (target 24)"
        )
