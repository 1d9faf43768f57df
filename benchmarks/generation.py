"""NorEventGen's sentences per second, against stock `generate` in fp32, and against CTranslate2 in fp32 and int8.

    pip install ctranslate2
    python benchmarks/generation.py CHECKPOINT DATASET [--stock]

The sentences are 1,000 of the dataset's, test and validation first, of which 80% hold no gold event, as in news.
rolecall's rows run from text to grounded records. The other engines' run from text to unconstrained strings, on
length-sorted batches, at their best batch size. All stop at the same length. Stock `generate` is slow, and runs only
with `--stock`.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import ctranslate2
import torch
from timing import race, report, seconds

import rolecall
from rolecall.data.corpus import read_corpus
from rolecall_core.sentences import sentences_of

WITH_EVENTS, WITHOUT_EVENTS = 200, 800
MAX_TOKENS = 128
BATCH_SIZES = (32, 64, 128)
COMPUTE_TYPES = {"fp32": "float32", "int8": "int8"}
TARGETS = {"stock generate, fp32": 5, "CTranslate2, fp32": 2}


def news_like_sentences(dataset: str) -> list[str]:
    splits = read_corpus(dataset).splits
    found: dict[bool, list[str]] = {True: [], False: []}
    for record in (record for split in ("test", "validation", "train") for record in splits.get(split, [])):
        triggers = [event["trigger"]["start"] for event in record["events"] if event["trigger"]]
        for start, end in sentences_of(record):
            found[any(start <= at < end for at in triggers)].append(record["text"][start:end])
    if len(found[True]) < WITH_EVENTS or len(found[False]) < WITHOUT_EVENTS:
        sys.exit(f"{dataset} needs {WITH_EVENTS} sentences with events and {WITHOUT_EVENTS} without.")
    return found[True][:WITH_EVENTS] + found[False][:WITHOUT_EVENTS]


def stock_generate(pipeline: Any, sentences: list[str], batch_size: int) -> list[str]:
    tokenizer, outputs = pipeline.tokenizer, []
    rows = sorted(tokenizer(sentences)["input_ids"], key=len)
    for start in range(0, len(rows), batch_size):
        batch = tokenizer.pad({"input_ids": rows[start : start + batch_size]}, return_tensors="pt")
        with torch.inference_mode():
            outputs += tokenizer.batch_decode(pipeline.model.generate(**batch, max_new_tokens=MAX_TOKENS))
    return outputs


def translate(translator: Any, tokenizer: Any, sentences: list[str], batch_size: int) -> list[str]:
    rows = [tokenizer.convert_ids_to_tokens(ids) for ids in tokenizer(sentences)["input_ids"]]
    # It sorts by length itself.
    results = translator.translate_batch(rows, max_batch_size=batch_size, beam_size=1, max_decoding_length=MAX_TOKENS)
    return [tokenizer.convert_tokens_to_string(result.hypotheses[0]) for result in results]


def translators(pipeline: Any) -> Iterator[tuple[str, Any]]:
    """Each core takes batches of its own, as in rolecall."""
    with tempfile.TemporaryDirectory() as folder:
        pipeline.model.backbone.save_pretrained(folder)
        pipeline.tokenizer.save_pretrained(folder)
        converted = ctranslate2.converters.TransformersConverter(folder).convert(f"{folder}/converted")
        threads = {"inter_threads": torch.get_num_threads(), "intra_threads": 1}
        for precision, kind in COMPUTE_TYPES.items():
            yield precision, ctranslate2.Translator(converted, compute_type=kind, **threads)


def main(checkpoint: str, dataset: str, *flags: str) -> None:
    sentences = news_like_sentences(dataset)
    pipeline = rolecall.load(checkpoint, device="cpu", engine=True)
    pipeline.model.config.max_target_length, pipeline.model.config.event_threshold = MAX_TOKENS, 0.0
    records = [{"text": text, "sentences": [[0, len(text)]]} for text in sentences]
    empty = sum(not record["events"] for record in pipeline(records)) / len(records)
    print(f"{len(records)} sentences, {torch.get_num_threads()} threads; the model finds no event in {empty:.0%}.")

    options = {"fp32": {}, "int8": {"precision": "int8"}, "unconstrained, fp32": {"constrained": False}}
    engines: dict[str, Callable[[], object]] = {}
    for name, own in options.items():
        pipeline(records[:8], **own)
        engines[f"rolecall, {name}"] = partial(pipeline, records, **own)
    peers = {f"CTranslate2, {name}": partial(translate, one, pipeline.tokenizer) for name, one in translators(pipeline)}
    peers |= {"stock generate, fp32": partial(stock_generate, pipeline)} if "--stock" in flags else {}
    for name, peer in peers.items():
        trials = {size: seconds(partial(peer, sentences[::4], size)) for size in BATCH_SIZES}
        print(f"{name}, seconds by batch size:", ", ".join(f"{size}: {took:.1f}" for size, took in trials.items()))
        engines[name] = partial(peer, sentences, min(trials, key=trials.__getitem__))

    times = race(engines)
    for name, took in times.items():
        print(f"{name}: {len(sentences) / took:.0f} sentences/s")
    for name in peers:
        report(f"speed over {name}", times[name] / times[f"rolecall, {name.split()[-1]}"], least=TARGETS.get(name))


if __name__ == "__main__":
    main(*sys.argv[1:])
