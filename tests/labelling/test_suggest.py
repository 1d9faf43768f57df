import json
from pathlib import Path
from random import Random
from types import SimpleNamespace

import cases
import pytest
import tiny

from rolecall.data.corpus import read_corpus
from rolecall.labelling import suggestions

HIRED, SHELLED = "Acme hired Bo.", "Rebels shelled Oslo."


@pytest.fixture
def suggest(cli, rose_checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(texts, *flags, model=rose_checkpoint, output="review.jsonl"):
        Path("texts.jsonl").write_text("".join(json.dumps(text) + "\n" for text in texts))
        result = cli("suggest", model, "texts.jsonl", "-o", output, "--sentences", 1, *flags)
        result.err = " ".join(result.err.split())
        result.records = [] if result.code == 1 or "--to" in flags else read_corpus(output).split("train")
        return result

    return run


@pytest.mark.parametrize(("kind", "output"), [("rose", "review.xlsx"), ("rose", "a.csv"), ("noreventgen", "a.jsonl")])
def test_passages_come_with_predictions_and_say_where_they_are_from(suggest, request, kind, output):
    text = f"{cases.FILLER * 3}{SHELLED} {cases.FILLER}"
    model = request.getfixturevalue(f"{kind}_checkpoint")
    (passage,) = suggest([{"id": "a", "text": text, "date": "2024"}], "-n", 1, model=model, output=output).records
    assert len(passage["meta"]["passage_of"].pop("digest")) == 12
    assert passage["meta"] == {"date": "2024", "passage_of": {"id": "a", "document": 1, "start": 90, "end": 110}}
    assert passage["text"] == text[90:110] == SHELLED
    assert tiny.spans(passage) == tiny.spans(request.getfixturevalue(kind)(SHELLED))
    assert [event["type"] for event in passage["events"]] == ["Attack"]


def test_what_is_labelled_already_is_left_out(suggest):
    """The model remembers the texts that it was trained on, whether they come as a passage or as a document."""
    texts = [{"text": f"{HIRED} {SHELLED} Zeta left."}, {"text": cases.ACROSS_SENTENCES["text"]}]
    assert {record["text"] for record in suggest(texts).records} == {SHELLED, "Zeta left."}
    tiny.write(Path("done.jsonl"), [tiny.record(f"Hi. <b>{SHELLED.upper()}</b>")])
    result = suggest(texts, "--labelled", "done.jsonl", "--overwrite")
    assert [record["text"] for record in result.records] == ["Zeta left."]
    assert "no others that are new" in result.err
    assert "no passage that is not labelled" in suggest([{"text": HIRED}], "--overwrite").err


def test_corrections_are_not_overwritten_and_bad_rows_are_named(suggest):
    Path("review.jsonl").write_text("my corrections")
    assert "may hold your corrections" in suggest([{"text": SHELLED}]).err
    assert Path("review.jsonl").read_text() == "my corrections"
    result = suggest([{"text": SHELLED}, {"text": 5}], output="new.jsonl")
    assert (result.code, len(result.records), "texts.jsonl, line 2" in result.err) == (3, 1, True)


class Scripted:
    """Reads `TYPE SCORE words` as an event of that type with that score."""

    def __init__(self):
        self.model = SimpleNamespace(config=SimpleNamespace(trigger_threshold=0.4))

    def stream(self, passages, calibrated=True):
        for passage in passages:
            kind, score, *_ = passage["text"].split()
            event = {"type": kind, "trigger": None, "arguments": [], "score": float(score)}
            yield {**passage, "events": [event] * (event["score"] > self.model.config.trigger_threshold)}

    def __call__(self, passages):
        return list(self.stream(passages))


def chosen(texts, wanted):
    return suggestions.suggest(Scripted(), ({"text": text} for text in texts), wanted)


def fresh(random):
    return " ".join(str(random.random())[2:] for _ in range(9))


def test_doubts_come_first_even_those_too_unlikely_to_be_predicted():
    random = Random(0)
    found = chosen([f"Hire {score} {fresh(random)}" for score in ("0.01", "0.99", "0.30", "0.55")], 4)
    assert [record["text"][5:9] for record in found] == ["0.55", "0.30", "0.99", "0.01"]
    assert [len(record["events"]) for record in found] == [1, 0, 1, 0]


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_type_gets_its_turn_and_copies_never_do_wherever_they_lie_in_the_stream(seed, monkeypatch):
    monkeypatch.setattr(suggestions, "LEAST_BLOCK", 50)
    random = Random(seed)
    texts = [f"Hire 0.6 {fresh(random)}" for _ in range(500)] + [f"Fire 0.8 {fresh(random)}"]
    texts += [f"Hire 0.5 {fresh(random)}"] * 100
    random.shuffle(texts)
    found = [record["text"][:8] for record in chosen(texts, 10)]
    assert (len(found), found.count("Fire 0.8"), found.count("Hire 0.5")) == (10, 1, 1)


def test_no_split_and_no_earlier_round_is_suggested_but_weakly_labelled_text_is(suggest, cli, encoder):
    names = "train", "validation", "test", "later", "weak"
    records = {name: tiny.record(f"Acme hired Bo in {name}.", cases.HIRE) for name in names}
    for name, record in records.items():
        tiny.write(Path("data" if name in names[:3] else ".", f"{name}.jsonl"), [record])
    cli("train", "--dataset", "data", "--backbone", encoder, "--output-dir", "first", "--max-steps", 1)
    again = "--weak-labels", "weak.jsonl", "--backbone", "first", "--output-dir", "second", "--max-steps", 1
    cli("train", "--dataset", "later.jsonl", *again)
    result = suggest(records.values(), "--to", "label-studio", model="second", output="tasks.json")
    assert [task["data"]["text"] for task in json.loads(Path("tasks.json").read_text())] == [records["weak"]["text"]]
    assert all(f'value="{label}"' in result.err for label in ("Hire", "Employer", "Person"))
