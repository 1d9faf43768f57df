"""RoSE's cost over a stock `RobertaModel` with fused attention, on the same token ids and with the same dropout.

    python benchmarks/backbone.py DATA

DATA holds the folders mlee and wikievents-2level. The model is the one that `rolecall train` starts from, and the rows
are real windows with given triggers. Both run on PyTorch: on a CPU as roberta-base in fp32, and on a GPU as
roberta-large in bf16.
"""

import ctypes
import gc
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from timing import python, race, report
from transformers import AutoModel

import rolecall
from modeling_rose.rows_rose import build_row
from modeling_rose.windows_rose import Window
from rolecall.data.corpus import read_corpus
from rolecall_core.cudnn import without_cudnn_attention
from rolecall_core.precision import running_in
from rolecall_core.runner import Runner

ON_GPU = torch.cuda.is_available()
DEVICE, BACKBONE = ("cuda", "FacebookAI/roberta-large") if ON_GPU else ("cpu", "FacebookAI/roberta-base")
CORPORA = ("mlee", "wikievents-2level")
INFERENCE_TOKENS, TRAINING_BATCH, ROUNDS = 100_000 if ON_GPU else 4000, 4, 5
MOST_IN_TRAINING, MOST_IN_INFERENCE = 1.25 if ON_GPU else 1.1, 1.15
# Where the recipe's windows differ as well, the stock model gets those same tokens.
PAPER = {"cross_attention": True, "tie_prompts": False, "window_words": 250, "trigger_head": False}

Batch = dict[str, torch.Tensor]


def load(data: str, corpus: str, **settings: Any) -> tuple[Any, list[Any]]:
    folder = Path(data, corpus)
    splits = (read_corpus(corpus, folder) if corpus == "mlee" else read_corpus(folder)).splits
    torch.manual_seed(0)
    model, processor = rolecall.new_model("rose", BACKBONE, splits["train"], **settings)
    return model.pipeline_class(model, processor=processor, device=DEVICE), splits["train"]


def stock_model() -> Any:
    model = AutoModel.from_pretrained(BACKBONE, add_pooling_layer=False, attn_implementation="sdpa", use_kernels=False)
    return model.to(DEVICE)


def forward(model: Any, batch: Batch) -> torch.Tensor:
    with running_in("auto", model):
        if hasattr(model.config, "use_roif"):
            output = model(**batch)
            return output.start_logits if output.loss is None else output.loss
        return model(batch["input_ids"], batch["attention_mask"]).last_hidden_state.mean()


def collate(pipeline: Any, rows: list[Any]) -> Batch:
    return {name: tensor.to(DEVICE) for name, tensor in pipeline.processor.collate(rows).items()}


def windows(pipeline: Any, records: list[Any]) -> list[Any]:
    documents = pipeline.processor.read(records)
    return [
        row for document in documents for row in pipeline.processor.argument_rows(document, document.record["events"])
    ]


def spread(rows: list[Any], tokens: int) -> list[Any]:
    """Take about this many tokens, evenly from the shortest rows to the longest."""
    step = max(sum(map(len, rows)) // tokens, 1)
    return sorted(rows, key=len)[step // 2 :: step]


def inference(pipeline: Any, model: Any, rows: list[Any]) -> Callable[[], None]:
    batches = [collate(pipeline, [row.features for row in batch]) for batch in Runner(model).batches(rows)]

    def run() -> None:
        with torch.inference_mode():
            outputs = [forward(model.eval(), batch) for batch in batches]
            outputs[-1].cpu()

    run()
    return run


def training(pipeline: Any, model: Any, records: list[Any]) -> Callable[[], None]:
    """One update on a batch of rows of median length."""
    rows = [
        row
        for row in pipeline.processor.training_rows(records)
        if len(row["slot_positions"]) and any(row["slot_positions"])
    ]
    rows.sort(key=lambda row: len(row["input_ids"]))
    batch = collate(pipeline, rows[len(rows) // 2 :][:TRAINING_BATCH])
    optimizer = torch.optim.AdamW(model.parameters(), 1e-6, fused=True)

    def run() -> None:
        loss = forward(model.train(), batch)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()

    run()
    return run


def compare(name: str, pipeline: Any, stock: Any, records: list[Any], target: float | None) -> None:
    rows = spread(windows(pipeline, records), INFERENCE_TOKENS)
    print(f"{name}: {len(rows)} windows of {sum(map(len, rows)) / len(rows):.0f} tokens on average")
    runs = {"rose": inference(pipeline, pipeline.model, rows), "stock": inference(pipeline, stock, rows)}
    times = race(runs, ROUNDS)
    report(f"{name}, inference time over stock", times["rose"] / times["stock"], most=target and MOST_IN_INFERENCE)
    times = race(
        {"rose": training(pipeline, pipeline.model, records), "stock": training(pipeline, stock, records)}, ROUNDS
    )
    report(f"{name}, training step over stock", times["rose"] / times["stock"], most=target)


def one_event_a_pass(pipeline: Any, records: list[Any]) -> None:
    rows = spread(windows(pipeline, records), INFERENCE_TOKENS)
    apart = [
        build_row(
            Window(row.window.document, row.window.start, row.window.end, [mention]),
            pipeline.model.config,
            pipeline.tokenizer,
        )
        for row in rows
        for mention in row.window.mentions
    ]
    times = race(
        {"all": inference(pipeline, pipeline.model, rows), "one": inference(pipeline, pipeline.model, apart)}, 1
    )
    report("mlee, one event a pass over all in one", times["one"] / times["all"], least=2)


def share_in_model(corpus: str, pipeline: Any, records: list[Any]) -> None:
    """The device works while the host does, so the model's time is taken apart, on ready batches of the same rows."""
    rows, whole = windows(pipeline, records), partial(pipeline, records, given_triggers=True)
    times = race({"model": inference(pipeline, pipeline.model, rows), "whole": whole})
    report(f"{corpus}, share of the time from text to records in the model", times["model"] / times["whole"], least=0.8)
    padded = sum(len(batch) * len(batch[0]) for batch in Runner(pipeline.model).batches(rows))
    report(f"{corpus}, share of padding", 1 - sum(map(len, rows)) / padded)


def peak_memory(data: str, corpus: str, which: str) -> None:
    """Print how far two updates lift this process's memory, with the model's own weights counted in."""
    pipeline, records = load(data, corpus)
    model = pipeline.model
    if which == "stock":
        pipeline.model = model = None
        model = stock_model()
    for weight in model.parameters():  # Weights that are only mapped from their file do not count as memory yet.
        weight.data = weight.data.clone()
    weights = sum(weight.nbytes for weight in model.parameters())
    if ON_GPU:
        torch.cuda.reset_peak_memory_stats()
        training(pipeline, model, records)()
        print(torch.cuda.max_memory_allocated())
        return
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _resident("VmRSS")
    training(pipeline, model, records)()
    print(_resident("VmHWM") - before + weights)


def _resident(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


def main(data: str) -> None:
    print(f"{BACKBONE} on {torch.cuda.get_device_name() if ON_GPU else f'{torch.get_num_threads()} threads'}")
    stock = stock_model()
    for corpus in CORPORA:
        peaks = {which: int(python(__file__, data, corpus, which).output.split()[-1]) for which in ("rose", "stock")}
        report(f"{corpus}, peak memory in training over stock", peaks["rose"] / peaks["stock"], most=1.1)
        pipeline, records = load(data, corpus)
        share_in_model(corpus, pipeline, 10 * records if ON_GPU else records[:8])
        if corpus == "mlee":
            one_event_a_pass(pipeline, records)
        compare(corpus, pipeline, stock, records, MOST_IN_TRAINING)
    pipeline, records = load(data, "mlee", **PAPER)
    compare("mlee with the paper's windows and cross-attention", pipeline, stock, records, None)


if __name__ == "__main__":
    with without_cudnn_attention():
        (main if len(sys.argv) == 2 else peak_memory)(*sys.argv[1:])
