import json
from xml.etree import ElementTree

import pytest
from format_samples import EVENT, ROWS, TEXT, region, relation, write_rows

from rolecall.data.corpus import read_corpus
from rolecall.extraction.documents import Documents
from rolecall_core.errors import RolecallError

HIRED, ANN = region("a", 5, 10, "Hire", "trigger"), region("b", 11, 18, "Person", "argument")


@pytest.fixture
def read(tmp_path):
    return lambda *rows, **options: read_corpus(write_rows(tmp_path / "a.json", rows), **options).split("train")


def task(*results, **annotation):
    return {"data": {"text": TEXT}, "annotations": [{"result": list(results), **annotation}]}


def test_unreviewed_tasks_are_neither_gold_nor_negative(read, tmp_path, caplog):
    predicted = {"data": {"text": TEXT}, "annotations": [], "predictions": [{"result": [HIRED]}], "drafts": [{}]}
    assert read(predicted, task(was_cancelled=True), task()) == [{"text": TEXT, "events": []}]
    assert "nobody has submitted an annotation: 2" in caplog.text
    assert len(list(Documents([tmp_path / "a.json"]))) == 3


def test_ground_truth_or_else_the_latest_annotation_is_read(read):
    old, new = {"result": [HIRED], "updated_at": "2024-01-01"}, {"result": [], "updated_at": "2024-02-01"}
    assert read(task() | {"annotations": [new, old]})[0]["events"] == []
    assert len(read(task() | {"annotations": [new, old | {"ground_truth": True}]})[0]["events"]) == 1


@pytest.mark.parametrize("arrow", [relation("a", "b"), relation("b", "a"), relation("b", "a", direction="left")])
def test_arrow_without_a_label_takes_the_arguments(read, arrow):
    assert read(task(HIRED, ANN, arrow))[0]["events"] == [EVENT]


def test_one_list_of_labels_is_told_apart_by_use(read, caplog):
    lone = task(region("a", 5, 10, "Hire"), region("b", 11, 18, "Name"), region("c", 0, 4, "Found"))
    events = read(lone, ROWS["label-studio"])[0]["events"]
    assert [(event["type"], event["arguments"]) for event in events] == [("Hire", []), ("Found", [])]
    assert "no relation joins them to a trigger: 1" in caplog.text
    assert '"Found" are never linked' in caplog.text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (task(HIRED, relation("a", "z")), 'ends at "z"'),
        (task(ANN, region("c", 0, 4, "Agent", "argument"), relation("b", "c")), "neither is a trigger"),
        (task(HIRED) | {"id": 7, "data": {"text": "🚨" + TEXT}}, r'\(task 7\): span "hired" is given as 5-10'),
        (task(HIRED, region("a", 5, 10, "Theme", "argument")), 'two lists, "Hire" and "Theme"'),
        (task(HIRED | {"type": "hypertextlabels"}), '"hypertextlabels", which is not read'),
        ({"text": TEXT, "label": [], "annotation_id": 1, "annotator": 1}, "JSON-MIN"),
    ],
)
def test_faulty_task_is_refused(read, row, message):
    with pytest.raises(RolecallError, match=message):
        read(row)


def test_pre_annotations_come_back_once_submitted(cli, tmp_path):
    nested = {"type": "Plan", "trigger": {"start": 0, "end": 4, "text": "Acme"}, "attributes": ["Negation"]}
    events = [EVENT, EVENT | {"arguments": []}, nested | {"arguments": [{"role": "Theme", **EVENT["trigger"]}]}, EVENT]
    records = [{"id": "007", "text": TEXT, "meta": {"a": 1}, "words": [[0, 4]], "events": events}]
    records.append({"text": "Hi.", "events": []})
    tasks_file = tmp_path / "tasks.json"
    result = cli("convert", write_rows(tmp_path / "a.jsonl", records), "--to", "label-studio", "-o", tasks_file)
    config = ElementTree.fromstring(result.err[result.err.index("<View>") : result.err.index("</View>") + 7])
    labels = {control.get("name"): [label.get("value") for label in control] for control in config}
    assert labels == {
        "trigger": ["Hire", "Plan"],
        "argument": ["Person", "Theme"],
        "text": [],
        "attributes": ["Negation"],
    }
    assert "Review some of its tasks first" in cli("convert", tasks_file).err
    tasks = json.loads(tasks_file.read_bytes())
    tasks_file.write_text(
        json.dumps([row | {"id": n, "annotations": row["predictions"]} for n, row in enumerate(tasks)])
    )
    assert read_corpus(tasks_file).split("train") == records


def test_doccano_texts_without_labels_are_negative_only_if_approved(read, caplog):
    empty = {"id": 2, "text": "Hi.", "entities": [], "relations": []}
    assert len(read(empty, ROWS["doccano"])) == 1
    assert "--format doccano-approved" in caplog.text
    assert read(empty, ROWS["doccano"], format="doccano-approved")[0] == {"id": "2", "text": "Hi.", "events": []}


def test_doccano_counts_an_emoji_twice(read):
    entities = [{"id": 0, "label": "Hire", "start_offset": 3, "end_offset": 10}]
    [record] = read({"text": "🚨 hired🚨!", "entities": entities, "relations": []})
    assert record["events"][0]["trigger"] == {"start": 2, "end": 8, "text": "hired🚨"}


def test_doccano_offsets_that_cut_a_word_are_counted(read, caplog):
    read(ROWS["doccano"] | {"text": "**" + TEXT})
    assert "inside a word (check that the text is as it was labelled): 2" in caplog.text


def test_relation_drawn_backwards_is_named(read, caplog):
    read(ROWS["doccano"])
    assert not caplog.text
    read(ROWS["doccano"], ROWS["doccano"] | {"id": 2, "relations": [{"from_id": 1, "to_id": 0, "type": "Person"}]})
    [message] = [message for message in caplog.messages if 'end at "Name" but also start at it' in message]
    assert message.endswith("line 2.")


def doccano(text, *spans, number=1):
    """The first span is a trigger, and the others are its arguments."""
    entities = [
        {"id": n, "label": "Name" if n else "Hire", "start_offset": start, "end_offset": end}
        for n, (start, end) in enumerate(spans)
    ]
    relations = [{"from_id": 0, "to_id": n, "type": "Person"} for n in range(1, len(spans))]
    return {"id": number, "text": text, "entities": entities, "relations": relations}


def words_of(record):
    return [span["text"] for event in record["events"] for span in (event["trigger"], *event["arguments"])]


@pytest.mark.parametrize(("name", "quote"), [("Ann  Lee", "Ann Lee"), ("Ann\r\n> Lee", "Ann\\n\\n> Lee")])
def test_label_studio_may_respell_white_space_in_its_quotation(read, name, quote):
    person = ANN | {"value": ANN["value"] | {"end": 11 + len(name), "text": quote}}
    [record] = read(task(HIRED, person, relation("a", "b")) | {"data": {"text": f"Acme hired {name}."}})
    assert words_of(record) == ["hired", name]


def test_spans_of_white_space_are_left_out_and_counted(read, caplog):
    blank = region("c", 4, 5, "Person", "argument")
    for row in (
        task(HIRED, ANN, blank, relation("a", "b"), relation("a", "c")),
        doccano(TEXT, (5, 10), (11, 18), (4, 5)),
    ):
        caplog.clear()
        assert read(row)[0]["events"] == [EVENT]
        assert "only white space: 1" in caplog.text
    with pytest.raises(RolecallError, match='"A" is given as 4-5'):
        read(task(blank | {"value": blank["value"] | {"text": "A"}}))


@pytest.mark.parametrize(
    ("before", "units", "graphemes"), [("Hi\r\n\r\n", 6, 4), ("🇳🇴🇸🇪 ", 9, 3), ("👩\u200d🚒 e\u0301 ", 9, 4)]
)
def test_doccano_may_count_units_or_graphemes(read, caplog, before, units, graphemes):
    for shift in units, graphemes:
        [record] = read(doccano(before + TEXT, (5 + shift, 10 + shift), (11 + shift, 18 + shift)))
        assert words_of(record) == ["hired", "Ann Lee"]
        assert ("as graphemes" in caplog.text) == (shift == graphemes)


def test_doccano_counts_one_way_in_a_whole_export(read):
    clear, unclear = doccano("Hi\r\n\r\n" + TEXT, (9, 14)), doccano("甲\r\n雇用乙丙", (2, 4), number=2)
    assert words_of(read(clear, unclear)[1]) == ["雇用"]


def test_span_in_a_script_without_spaces_cuts_no_word(read, caplog):
    assert words_of(read(doccano("书店雇用了阿明。", (2, 4), (5, 7)))[0]) == ["雇用", "阿明"]
    assert not caplog.text


@pytest.mark.parametrize(("events", "label"), [([EVENT | {"arguments": []}], "Hire"), ([], "Event")])
def test_labelling_config_has_no_empty_list(cli, tmp_path, events, label):
    err = cli(
        "convert", write_rows(tmp_path / "a.jsonl", [{"text": TEXT, "events": events}]), "--to", "label-studio"
    ).err
    config = ElementTree.fromstring(err[err.index("<View>") : err.index("</View>") + 7])
    assert [[item.get("value") for item in control] for control in config.iter("Labels")] == [[label]]
