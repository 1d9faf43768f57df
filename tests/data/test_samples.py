from importlib import resources

import pytest

from rolecall.data.corpus import read_corpus

SAMPLES = resources.files("rolecall") / "samples"


@pytest.mark.parametrize("language", ["en", "no"])
def test_a_sample_has_every_type_plain_and_with_each_mark_and_the_size_that_its_note_gives(language):
    records = read_corpus(SAMPLES / f"news_{language}.jsonl").split("train")
    events = [event for record in records for event in record["events"]]
    marks = {(), ("Negation",), ("Planned",), ("Speculation",)}
    seen = {(event["type"], tuple(event.get("attributes", ()))) for event in events}
    assert seen == {(event["type"], mark) for event in events for mark in marks}

    note = (SAMPLES / "README.md").read_text(encoding="utf-8")
    assert f"| `news_{language}.jsonl` | {len(records)} |" in note
    assert f"| {len(events)} | {sum(len(event['arguments']) for event in events):,} |" in note

    unseen = (SAMPLES / f"news_{language}_unseen.txt").read_text(encoding="utf-8").splitlines()
    texts = [record["text"] for record in records] + unseen
    assert len(set(texts)) == len(texts)
