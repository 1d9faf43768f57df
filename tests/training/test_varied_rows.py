import json
from random import Random

import cases
import pytest
import tiny

from rolecall.training.edited_records import as_read
from rolecall.training.joins import SentenceJoiner
from rolecall.training.swaps import FillerSwapper
from rolecall.training.varied_rows import VariedRows
from rolecall_core.checks import check_record
from rolecall_core.words import split_words


def swapper_of(records):
    return FillerSwapper(list(map(as_read, records)))


def random_record(random):
    """Spans nest, overlap, cut words and cross sentences."""
    text = " ".join(random.choices([*tiny.WORDS, "left.", "Ærø"], k=30))
    words = split_words(text)

    def span():
        first = random.randrange(len(words))
        start, end = words[first][0], words[min(first + random.choice([0, 0, 1, 4]), len(words) - 1)][1]
        start += random.random() < 0.1 and words[first][1] > start + 1
        return {"start": start, "end": end, "text": text[start:end]}

    events = [
        {"type": kind, "trigger": span(), "arguments": [{"role": role, **span()} for role in random.choices("xy", k=3)]}
        for kind in random.choices("AB", k=3)
    ]
    return {"text": text, "events": events} | ({"words": list(map(list, words))} if random.random() < 0.5 else {})


@pytest.mark.parametrize("seed", range(20))
def test_swapped_records_are_valid_and_keep_their_labels_and_triggers(seed):
    random = Random(seed)
    records = [random_record(random) for _ in range(5)]
    before, swapper = json.dumps(records), swapper_of(records)
    swapped = [swapper.swap(index, 0.7, random) for index in range(5)]
    for old, new in zip(records, swapped, strict=True):
        check_record(new, "swapped")
        tiny.assert_spans_are_slices(new)
        labels = [
            [(e["type"], e["trigger"]["text"], [a["role"] for a in e["arguments"]]) for e in item["events"]]
            for item in (old, new)
        ]
        assert labels[0] == labels[1]
    assert [item["text"] for item in swapped] != [item["text"] for item in records]
    assert json.dumps(records) == before


def test_a_filler_is_replaced_only_by_one_of_its_own_role_and_a_span_around_it_stretches():
    records = [
        tiny.record(
            "Acme hired Bo of Oslo.",
            ("Hire", "hired", ("Employer", "Acme"), ("Person", "Bo of Oslo"), ("Place", "Oslo")),
        ),
        tiny.record("In Bergen, Zeta hired.", ("Hire", "hired", ("Employer", "Zeta"), ("Place", "Bergen"))),
    ]
    swapper, random = swapper_of(records), Random(0)
    found = [swapper.swap(0, 1, random) for _ in range(50)]
    assert {tuple(a["text"] for a in item["events"][0]["arguments"]) for item in found} == {
        (employer, f"Bo of {place}", place) for employer in ("Acme", "Zeta") for place in ("Oslo", "Bergen")
    }


def test_each_epoch_has_its_own_rows_and_as_many(rose):
    rows = VariedRows(cases.TRAINING, rose.processor.training_rows, 30, swapped=0.5, joined=0.3, language="en", seed=1)

    def epoch(number):
        rows.on_epoch_begin(None, type("State", (), {"epoch": number}), None)
        return [rows[index]["input_ids"] for index in range(len(rows))]

    assert epoch(0) != epoch(1)
    assert epoch(0) == epoch(0.5)
    assert len(epoch(2)) == 30


def test_spans_that_would_run_into_their_neighbours_stay_and_what_a_generator_left_is_not_carried():
    paid = tiny.record("Acme rehired Bo for US$7.", ("Hire", "hired", ("A", "re"), ("A", "$7"), ("B", "Bo")))
    paid["invalid"] = [{"kind": "type", "type": None, "role": None, "text": "x", "sentence": [0, 25]}]
    swapper = swapper_of([paid, tiny.record("Zeta hired I.", ("Hire", "hired", ("A", "Zeta"), ("B", "I")))])
    found = {check_record(swapper.swap(0, 1, Random(seed)), "swapped")["text"] for seed in range(20)}
    assert found == {"Acme rehired Bo for US$7.", "Acme rehired I for US$7."}


def test_a_span_with_several_roles_takes_a_filler_of_the_rarest():
    records = [tiny.record(f"{who} died.", ("Die", "died", ("Victim", who), ("Gender", who))) for who in ("She", "He")]
    swapper = swapper_of([*records, tiny.record("Nurses died.", ("Die", "died", ("Victim", "Nurses")))])
    assert {swapper.swap(0, 1, Random(seed))["text"] for seed in range(20)} == {"She died.", "He died."}


def labels(records):
    return sorted(
        (event["type"], event["trigger"]["text"].lower(), [item["role"] for item in event["arguments"]])
        for record in records
        for event in record["events"]
        if "." not in event["trigger"]["text"]
    )


@pytest.mark.parametrize("seed", range(20))
def test_joined_records_are_valid_and_keep_every_label(seed):
    random = Random(seed)
    records = [as_read(random_record(random)) for _ in range(8)]
    before = json.dumps(records)
    joined = SentenceJoiner(records, "en").join(records, 0.6, random)
    for item in joined:
        tiny.assert_spans_are_slices(check_record(item, "joined"))
    assert labels(joined) == labels(records)
    assert sum(len(item["sentences"]) for item in joined) < sum(len(item["sentences"]) for item in records)
    assert json.dumps(records) == before


def test_sentences_are_joined_as_clauses_and_names_keep_their_capitals():
    records = [as_read(tiny.record(text)) for text in ("The firm hired the man.", "<p>Bo left.</p>")]
    joiner = SentenceJoiner(records, "en")
    found = [joiner.join(records, 1, Random(seed)) for seed in range(200)]
    assert all(item["sentences"] == [[0, len(item["text"])]] for (item,) in found)
    texts = {item["text"] for (item,) in found}
    assert {"Bo left, and the firm hired the man.", "The firm hired the man; Bo left."} <= texts
    assert not any("bo" in text for text in texts)


def test_a_record_with_only_some_triggers_labelled_is_never_joined_to_a_complete_one():
    records = [as_read(tiny.record("Bo left.", meta={"partial_triggers": True})), as_read(tiny.record("Cy left."))]
    assert len(SentenceJoiner(records, "en").join(records, 1, Random(0))) == 2


def test_a_filler_is_replaced_only_by_one_from_an_event_with_the_same_attributes():
    records = [
        tiny.record(f"{name} hired Bo.", ("Hire", "hired", ("Employer", name))) for name in ("Acme", "Zeta", "Firms")
    ]
    records[2]["events"][0]["attributes"] = ["Generic"]
    swapper = swapper_of(records)
    drawn = [{swapper.swap(index, 1, Random(seed))["text"].split()[0] for seed in range(20)} for index in (0, 2)]
    assert drawn == [{"Acme", "Zeta"}, {"Firms"}]
