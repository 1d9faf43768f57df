import json
from random import Random

import cases
import pytest
import tiny

from rolecall.training.swaps import FillerSwapper, SwappedRows
from rolecall_core.checks import check_record
from rolecall_core.words import split_words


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
    before, swapper = json.dumps(records), FillerSwapper(records)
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
    swapper, random = FillerSwapper(records), Random(0)
    found = [swapper.swap(0, 1, random) for _ in range(50)]
    assert {tuple(a["text"] for a in item["events"][0]["arguments"]) for item in found} == {
        (employer, f"Bo of {place}", place) for employer in ("Acme", "Zeta") for place in ("Oslo", "Bergen")
    }


def test_each_epoch_has_its_own_rows_and_as_many(rose):
    rows = SwappedRows(cases.TRAINING, rose.processor.training_rows, 30, 0.5, seed=1)

    def epoch(number):
        rows.on_epoch_begin(None, type("State", (), {"epoch": number}), None)
        return [rows[index]["input_ids"] for index in range(len(rows))]

    assert epoch(0) != epoch(1)
    assert epoch(0) == epoch(0.5)
    assert len(epoch(2)) == 30


def test_spans_that_would_run_into_their_neighbours_stay_and_what_a_generator_left_is_not_carried():
    paid = tiny.record(
        "Acme rehired Bo for US$7.", ("Hire", "hired", ("A", "Acme "), ("A", "re"), ("A", "$7"), ("B", "Bo"))
    )
    paid["invalid"] = [{"kind": "type", "type": None, "role": None, "text": "x", "sentence": [0, 25]}]
    swapper = FillerSwapper([paid, tiny.record("Zeta hired I.", ("Hire", "hired", ("A", "Zeta"), ("B", "I")))])
    found = {check_record(swapper.swap(0, 1, Random(seed)), "swapped")["text"] for seed in range(20)}
    assert found == {"Acme rehired Bo for US$7.", "Acme rehired I for US$7."}


def test_a_span_with_several_roles_takes_a_filler_of_the_rarest():
    records = [tiny.record(f"{who} died.", ("Die", "died", ("Victim", who), ("Gender", who))) for who in ("She", "He")]
    swapper = FillerSwapper([*records, tiny.record("Nurses died.", ("Die", "died", ("Victim", "Nurses")))])
    assert {swapper.swap(0, 1, Random(seed))["text"] for seed in range(20)} == {"She died.", "He died."}
