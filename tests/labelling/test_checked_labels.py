"""A model's labels say so in every format, and count as gold only once they are marked as checked."""

import json

import cases
import openpyxl
import pytest
import tiny

from rolecall.data.corpus import read_split
from rolecall.data.held_out import doubt_about, hold_out
from rolecall.data.schema_file import read_guide, read_schema
from rolecall.data.writing import OutputFormat, write_records
from rolecall.extraction.documents import Documents
from rolecall.training.provenance import drafters_of
from rolecall_core.errors import RolecallError


def draft(number, model="org/big", **meta):
    return tiny.record(f"Acme hired Bo on day {number}.", cases.HIRE) | {"meta": {"labelled_by_model": model, **meta}}


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx"])
def test_the_models_name_and_the_mark_survive_a_file(tmp_path, suffix):
    records = [draft(1), draft(2, labels_checked=True), draft(3, labels_checked=False), draft(4) | {"events": []}]
    write_records(records, file := tmp_path / f"draft.{suffix}")
    assert read_split(file) == records
    assert doubt_about(read_split(file)).startswith("3 of the 4")


def test_one_row_of_a_workbook_marks_its_document_unless_another_says_no(tmp_path):
    write_records([draft(1), draft(2), draft(3), draft(4, labels_checked=True)], file := tmp_path / "draft.xlsx")
    sheet = (book := openpyxl.load_workbook(file)).active
    column = [cell.value for cell in sheet[1]].index("labels_checked") + 1
    for row, mark in enumerate([None, "X", True, None, "yes", "no", None, None], 2):
        sheet.cell(row, column).value = mark
    book.save(file)
    assert [bool(doubt_about([record])) for record in read_split(file)] == [False, False, True, True]
    sheet.cell(2, column).value = "later"
    book.save(file)
    with pytest.raises(RolecallError, match=r'row 2.*must be yes or no, but it is "later"'):
        read_split(file)


@pytest.mark.parametrize(
    "meta", [{"labelled_by_model": "big"}, {"passage_of": {"start": 0}}, {"labels_checked": False}]
)
def test_a_draft_or_a_suggestion_that_was_submitted_in_label_studio_is_checked(tmp_path, meta):
    write_records([draft(1) | {"meta": meta}], file := tmp_path / "tasks.json", OutputFormat.label_studio)
    file.write_text(file.read_text().replace('"predictions"', '"annotations"'))
    assert [record["meta"] for record in read_split(file)] == [meta | {"labels_checked": True}]


def test_checked_documents_are_held_out_though_they_keep_their_scores_or_their_models_name():
    scored = [tiny.record(f"Acme hired Bo, {number}.", cases.HIRE) | {"labels_checked": "yes"} for number in range(15)]
    checked = [draft(number, labels_checked=True) for number in range(15)]
    checked += [record | {"meta": {"labels_checked": True}} for record in scored]
    for record in checked[15:]:
        record["events"][0]["score"] = 0.9
    held_out = hold_out([*checked, *map(draft, range(30, 200))])
    assert (len(held_out), max(held_out) < 30, doubt_about(checked)) == (15, True, "")


def test_new_predictions_on_a_checked_document_are_not_checked(tmp_path):
    file = tiny.write(tmp_path / "a.jsonl", [draft(1, labels_checked=True, tag="x")])
    assert [record["meta"] for record in Documents([file])] == [{"tag": "x"}]
    assert [record["meta"] for record in Documents([file], keep_events=True)] == [draft(1, tag="x")["meta"]]


def test_score_warns_of_gold_that_is_an_unchecked_draft(cli, tmp_path):
    file = tiny.write(tmp_path / "draft.jsonl", [draft(1)])
    assert "not to be trusted" in cli("score", file, file).err


def test_a_card_gets_a_models_name_but_never_its_path():
    names = "org/big:7b", "/home/bo/m.gguf", "models/m.gguf", r"C:\Users\bo\m.gguf"
    assert drafters_of([*(draft(1, name) for name in names), draft(2, names[0], labels_checked=True)]) == [
        {"name": "m.gguf", "documents": 3, "checked": 0},
        {"name": "org/big:7b", "documents": 2, "checked": 1},
    ]


def test_descriptions_leave_the_schema_of_training_as_it_is(tmp_path):
    roles = ["Place", {"Employer": "who hires, if known"}, {"Person": {"slots": 2, "Description": "worker"}}]
    fields = {
        "Hire": {"Description": "A job.", "roles": roles},
        "Attributes": {"roles": []},
        "attributes": ["Negation"],
    }
    (file := tmp_path / "schema.yaml").write_text(json.dumps(fields))
    slots = [{"role": "Place", "slots": 1}, {"role": "Employer", "slots": 1}, {"role": "Person", "slots": 2}]
    assert read_schema(file, [])[0] == [{"type": "Hire", "roles": slots}, {"type": "Attributes", "roles": []}]
    assert read_guide(file)[1] == (
        {"Hire": "A job.", "Attributes": ""},
        {"Hire": {"Place": "", "Employer": "who hires, if known", "Person": "worker"}, "Attributes": {}},
        {"Negation": ""},
    )
