import json

import tiny
from format_samples import EVENT, TEXT, write_rows

import rolecall
from rolecall.data.corpus import read_corpus
from rolecall.data.schema_file import read_schema
from rolecall_core.schema import check_labels, derive_schema


def hiring(name, role="Person", marks=("Past tense",)):
    arguments = [EVENT["arguments"][0] | {"role": role}]
    return {"text": TEXT, "events": [EVENT | {"type": name, "arguments": arguments, "attributes": list(marks)}]}


def test_labels_get_their_commonest_spelling_in_all_splits(tmp_path, caplog):
    write_rows(tmp_path / "train.jsonl", [hiring("HIRE", "person\u200b", ["past\xa0 tense", "Past tense"])])
    write_rows(tmp_path / "test.jsonl", [hiring("Hire"), hiring("hire "), hiring("Hire")])
    assert read_corpus(tmp_path).splits == {"train": [hiring("Hire")], "test": [hiring("Hire")] * 3}
    assert f'type "Hire", its commonest spelling: "HIRE" (1, first in {tmp_path}/train.jsonl, line 1)' in caplog.text
    assert 'the role "Person"' in caplog.text and 'the attribute "Past tense"' in caplog.text


def test_rows_that_spell_their_type_differently_are_one_event(tmp_path, caplog):
    rows = [
        f"{TEXT},{name},hired,Person,{words}" for name, words in [("HIRE", "Ann"), ("Hire", "Lee"), ("Hire", "Acme")]
    ]
    (tmp_path / "a.csv").write_text("\n".join(["text,type,trigger,role,argument", *rows]))
    [event] = read_corpus(tmp_path / "a.csv").split("train")[0]["events"]
    assert (event["type"], len(event["arguments"])) == ("Hire", 3)
    assert '"HIRE" (1, first in' in caplog.text


def test_schema_file_decides_the_spelling_and_keeps_the_derived_slots(tmp_path, caplog):
    record = hiring("HIRE", "person")
    record["events"][0]["arguments"].append({"role": "person", **EVENT["trigger"]})
    (tmp_path / "schema.yaml").write_text("Hire: [Person]")
    schema, _ = read_schema(tmp_path / "schema.yaml", derive_schema([record]))
    check_labels(schema, [record], ["here"])
    assert schema == derive_schema([record]) == [{"type": "Hire", "roles": [{"role": "Person", "slots": 2}]}]
    assert '"HIRE" as "Hire", "person" as "Person"' in caplog.text


def test_score_takes_other_spellings_for_the_same_label(cli, tmp_path):
    gold = write_rows(tmp_path / "gold.jsonl", [hiring("Hire"), hiring("Hire"), hiring("HIRE")])
    found = write_rows(tmp_path / "found.jsonl", [hiring("HIRE", "PERSON"), hiring("hire"), hiring("hire")])
    result = cli("score", gold, found, "--json")
    assert json.loads(result.out)["arg_c"]["correct"] == 3
    assert '"PERSON" (1, first in prediction 1)' in result.err


def test_evaluate_reads_gold_as_the_model_spells_it(cli, tmp_path, rose_checkpoint):
    event = {"type": "HIRE", "trigger": "hired", "arguments": [{"role": "person", "text": "Bo"}]}
    gold = write_rows(tmp_path / "gold.jsonl", [{"text": "Acme hired Bo.", "events": [event]}])
    result = cli("evaluate", rose_checkpoint, "--dataset", gold, "--json", "--by", "type")
    assert json.loads(result.out)["arg_c"]["by_type"]["Hire"]["recall"] == 1
    assert '"HIRE" as "Hire"' in result.err


def test_every_comparison_and_given_triggers_take_another_spelling_as_the_same_label(rose):
    gold, other = (
        tiny.record("Acme hired Bo.", (kind, "hired", (role, "Acme")))
        for kind, role in [("Hire", "By"), ("HIRE", "by")]
    )
    assert rolecall.score([gold], [other])["arg_c"]["f1"] == 1
    assert rolecall.analyze([gold], [other]) == rolecall.analyze([gold], [gold])
    assert rolecall.render([other], [gold]) == rolecall.render([gold], [gold])
    assert other["events"][0]["type"] == "HIRE"
    assert rose(other, given_triggers=True)["events"][0]["arguments"]


def test_a_new_model_has_one_type_for_several_spellings(encoder):
    model, _ = rolecall.new_model("rose", encoder, [hiring(name) for name in ("HIRE", "Hire", "hire ", "Hire")])
    assert [entry["type"] for entry in model.config.schema] == ["Hire"]


def test_an_unlinked_span_in_another_spelling_of_a_role_is_no_event(tmp_path):
    def entity(number, label, start, end):
        return {"id": number, "label": label, "start_offset": start, "end_offset": end}

    linked = {"text": "Acme hired Bo.", "entities": [entity(1, "Hire", 5, 10), entity(2, "Person", 11, 13)]}
    rows = [
        linked | {"relations": [{"id": 1, "from_id": 1, "to_id": 2, "type": "Person"}]},
        {"text": "Bo left.", "entities": [entity(3, "person", 0, 2)], "relations": []},
    ]
    records = read_corpus(tiny.write(tmp_path / "export.jsonl", rows)).split("train")
    assert [len(record["events"]) for record in records] == [1, 0]
