"""RoSE from raw text to records, against engines that run its bare backbone once over every sentence.

    pip install openvino nncf
    python benchmarks/engines.py CHECKPOINT RECORDS [CHECKOUT OTHER]

RECORDS is a file of gold records. The engines get ready batches of like length, one for each core at a time, and their
time includes no tokenising. CHECKOUT is a folder with another version of rolecall, and OTHER a checkpoint for it.
"""

import json
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "OPENVINO_TELEMETRY_OPTOUT": "1", "NNCF_CI": "1"}

import nncf
import onnxruntime
import openvino
import torch
from onnxruntime.quantization import quantize_dynamic
from timing import race, report
from transformers import AutoModel

import rolecall
from rolecall.extraction.engine import BUDGET
from rolecall_core.backbone import build_backbone
from rolecall_core.runner import Runner

CORES, ROUNDS = torch.get_num_threads(), 3
SERVER = """
import json, sys, rolecall
pipeline = rolecall.load(sys.argv[1])
for line in sys.stdin:
    print(json.dumps(pipeline(json.loads(line))), flush=True)
"""

Run = Callable[[], Any]


class Bare(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.backbone = build_backbone(AutoModel, model.config)
        self.backbone.load_state_dict(model.backbone.state_dict(), strict=False)

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.backbone(input_ids, attention_mask).last_hidden_state


def bare_engines(pipeline: Any, texts: list[str], folder: str) -> Iterator[tuple[str, Run]]:
    processor, names = pipeline.processor, ["input_ids", "attention_mask"]
    documents = processor.read([{"text": text} for text in texts])
    rows = [row for document in documents for row in processor.trigger_rows(document)]
    batches = [
        {
            name: values.numpy()
            for name, values in processor.collate([row.features for row in batch]).items()
            if name in names
        }
        for batch in Runner(pipeline.model).batches(rows, BUDGET)
    ]
    files = {precision: f"{folder}/{precision}.onnx" for precision in ("fp32", "int8")}
    example = tuple(torch.from_numpy(batches[-1][name]) for name in names)
    axes = {name: {0: "rows", 1: "tokens"} for name in names}
    torch.onnx.export(
        Bare(pipeline.model).eval(), example, files["fp32"], input_names=names, dynamic_axes=axes, dynamo=False
    )
    quantize_dynamic(files["fp32"], files["int8"], op_types_to_quantize=["MatMul"], per_channel=True)

    def on_onnxruntime(session: Any) -> None:
        with ThreadPoolExecutor(CORES) as workers:
            all(workers.map(partial(session.run, None), batches))

    def on_openvino(queue: Any) -> None:
        for batch in batches:
            queue.start_async(batch)
        queue.wait_all()

    for precision, file in files.items():
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        yield f"ONNX Runtime, {precision}", partial(on_onnxruntime, onnxruntime.InferenceSession(file, options))
        model = openvino.Core().read_model(files["fp32"])
        if precision == "int8":
            samples = nncf.Dataset(batches[:: len(batches) // 4])
            model = nncf.quantize(model, samples, model_type=nncf.ModelType.TRANSFORMER)
        settings = {"INFERENCE_PRECISION_HINT": "f32", "NUM_STREAMS": CORES}
        try:
            queue = openvino.AsyncInferQueue(openvino.compile_model(model, "CPU", settings), CORES)
        except RuntimeError as error:
            print(f"OpenVINO cannot compile the backbone in {precision}: {error}")
        else:
            yield f"OpenVINO, {precision}", partial(on_openvino, queue)


def other_version(checkout: str, checkpoint: str) -> Callable[[list[str]], Any]:
    command, pipe = [sys.executable, "-c", SERVER, Path(checkpoint).resolve()], subprocess.PIPE
    server: Any = subprocess.Popen(command, cwd=checkout, stdin=pipe, stdout=pipe, text=True)

    def extract(texts: list[str]) -> Any:
        print(json.dumps(texts), file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())

    return extract


def triggers(records: list[Any]) -> set[tuple[int, int]]:
    return {(number, event["trigger"]["start"]) for number, record in enumerate(records) for event in record["events"]}


def main(checkpoint: str, records: str, *other: str) -> None:
    logging.getLogger("rolecall").setLevel(logging.ERROR)
    gold = [json.loads(line) for line in Path(records).read_text(encoding="utf-8").splitlines()]
    texts, pipeline = [record["text"] for record in gold], rolecall.load(checkpoint, device="cpu", engine=True)
    own = {
        "fp32": pipeline,
        "int8": partial(pipeline, precision="int8"),
        "no exit": partial(pipeline, early_exit=False),
    }
    own |= {"other version": other_version(*other)} if other else {}
    found: dict[str, Any] = {}

    def keep(name: str) -> None:
        found[name] = own[name](texts)

    with tempfile.TemporaryDirectory() as folder:
        engines = dict(bare_engines(pipeline, texts, folder))
    for extract in own.values():
        extract(texts[:3])
    times = race({name: partial(keep, name) for name in own} | engines, ROUNDS)
    print(f"{len(texts)} documents, {sum(len(text.split()) for text in texts):,} words, {CORES} cores")
    for name, took in times.items():
        predicted = [item | {"events": new["events"]} for item, new in zip(gold, found.get(name, ()), strict=False)]
        scores = rolecall.score(gold, predicted) if predicted else {}
        print(
            f"{name}: {took:.2f} s",
            *(f"{key} {100 * scores[key]['f1']:.2f}" for key in scores if key in ("trg_c", "arg_c")),
        )
    whole = triggers(found["no exit"])
    report(
        f"share of {len(whole)} triggers lost to early exit",
        len(whole - triggers(found["fp32"])) / len(whole),
        most=0.005,
    )
    for precision, least in ("fp32", 1.8), ("int8", 3.5):
        best = min(took for name, took in times.items() if name.endswith(f", {precision}"))
        report(f"{precision}, speed over the faster engine", best / times[precision], least=1)
        if other:
            report(f"{precision}, speed over the other version", times["other version"] / times[precision], least=least)


if __name__ == "__main__":
    main(*sys.argv[1:])
