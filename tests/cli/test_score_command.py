import json
import subprocess
import sys

import pytest

TEXT = "Bo hired Cy and Cy left."


def write(path, *documents):
    """Write a file from (id, offset of the Person) pairs."""
    lines = []
    for identifier, start in documents:
        person = {"role": "Person", "start": start, "end": start + 2}
        event = {"type": "Hire", "trigger": {"start": 3, "end": 8}, "arguments": [person]}
        lines.append(json.dumps({"id": identifier, "text": TEXT, "events": [event]}) + "\n")
    path.write_text("".join(lines), encoding="utf-8")
    return str(path)


@pytest.fixture
def gold(tmp_path):
    return write(tmp_path / "gold.jsonl", ("a", 9), ("b", 9))


@pytest.fixture
def predictions(tmp_path):
    return write(tmp_path / "predictions.jsonl", ("a", 9), ("b", 16))


def test_the_table_is_in_percent_and_fits_80_columns(cli, gold, predictions, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    result = cli("score", gold, predictions)
    lines = result.out.splitlines()
    assert result.code == 0
    assert ["arg_c_unattached", "50.0", "50.0", "50.0", "1", "2", "2"] in [line.split() for line in lines]
    assert max(map(len, lines)) <= 80


def test_json_holds_fractions_and_counts(cli, gold, predictions):
    scores = json.loads(cli("score", gold, predictions, "--json").out)
    assert scores["arg_c"] == {"precision": 0.5, "recall": 0.5, "f1": 0.5, "correct": 1, "predicted": 2, "gold": 2}


def test_match_text_accepts_another_occurrence_of_the_word(cli, gold, predictions):
    assert json.loads(cli("score", gold, predictions, "--match", "text", "--json").out)["arg_c"]["f1"] == 1


def test_by_role_adds_each_role_to_the_json(cli, gold, predictions):
    scores = json.loads(cli("score", gold, predictions, "--by", "role", "--json").out)
    assert (scores["arg_c"]["f1"], scores["arg_c"]["by_role"]["Person"]["f1"]) == (0.5, 0.5)


def test_by_type_prints_labels_as_plain_text(cli, tmp_path):
    path = tmp_path / "odd.jsonl"
    path.write_text(json.dumps({"text": TEXT, "events": [{"type": "[/b]:cat:\x1b[2J", "trigger": "hired"}]}))
    result = cli("score", path, path, "--by", "type")
    assert "trg_c by type" in result.out
    assert ["[/b]:cat:", "[2J", *["100.0"] * 3, *["1"] * 3] in [line.split() for line in result.out.splitlines()]
    assert "\x1b" not in result.out


def test_documents_without_a_prediction_are_counted_on_standard_error(cli, gold, tmp_path):
    result = cli("score", gold, write(tmp_path / "few.jsonl", ("b", 9)), "--json")
    assert json.loads(result.out)["arg_c"]["recall"] == 0.5
    assert "1 of 2 gold documents" in result.err


def test_an_unknown_id_is_one_message(cli, gold, tmp_path):
    result = cli("score", gold, write(tmp_path / "other.jsonl", ("z", 9)))
    assert (result.code, result.out) == (1, "")
    assert '(id "z"): no gold document has this id' in result.err


def test_a_missing_file_is_named(cli, gold, tmp_path):
    result = cli("score", gold, str(tmp_path / "absent.jsonl"))
    assert result.code != 0
    assert "absent.jsonl" in result.err


def test_a_folder_of_several_splits_asks_for_one_file(cli, predictions, tmp_path):
    folder = tmp_path / "corpus"
    folder.mkdir()
    write(folder / "train.jsonl", ("c", 9))
    write(folder / "test.jsonl", ("a", 9))
    result = cli("score", str(folder), predictions)
    assert result.code == 1
    assert "Name one file" in result.err


def test_scoring_imports_no_heavy_library(gold, predictions):
    command = [sys.executable, "-X", "importtime", "-m", "rolecall", "score", gold, predictions]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "transformers", "datasets", "evaluate", "scipy"}


def test_a_path_named_like_a_corpus_is_read_as_a_path(cli, predictions, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "eden", ("a", 9), ("b", 9))
    assert json.loads(cli("score", "./eden", predictions, "--json").out)["arg_c"]["f1"] == 0.5


def test_by_attribute_scores_what_a_least_score_leaves(cli, tmp_path):
    denied = {"type": "Hire", "trigger": "hired", "attributes": ["Negation"], "score": 0.9}
    path = tmp_path / "marked.jsonl"
    path.write_text(json.dumps({"text": TEXT, "events": [denied, denied | {"trigger": "left", "score": 0.2}]}))
    lines = cli("score", path, path, "--by", "attribute", "--min-score", 0.5).out.splitlines()
    assert ["Negation", "100.0", "50.0", "66.7", "1", "1", "2"] in [line.split() for line in lines]
    assert cli("score", path, path, "--min-score", "nan").code == 2
