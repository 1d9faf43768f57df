import json
import re
import subprocess
import sys

import pytest
from format_samples import EVENT, ROWS, TEXT, write_rows

import rolecall
from rolecall.data.checks import read_training_corpus
from rolecall_core.errors import RolecallError

HIRING = {"text": TEXT, "events": [EVENT]}


@pytest.fixture
def faulty(tmp_path):
    folder = tmp_path / "faulty"
    write_rows(folder / "train.jsonl", [HIRING | {"id": 1}, HIRING | {"text": "Hi."}, HIRING | {"id": 1}])
    with (folder / "train.jsonl").open("a") as file:
        file.write('{\n{"text": "Ho."}\n')
    (folder / "dev.csv").write_text("text,type,trigger\nHe.,Go,went\nHe.,Go,left\nHa.,,\n")
    (folder / "test").mkdir()
    (folder / "test/a.txt").write_text(TEXT)
    (folder / "test/a.ann").write_text("T1\tHire 4 9\thired\nE1\tHire:T1\nE2\tHire:T1\nnonsense\n")
    return folder


def test_every_fault_is_listed_with_its_line_in_one_run(cli, faulty):
    result = cli("inspect", faulty)
    assert (result.code, "has 7 faults" in result.err) == (1, True)
    places = re.findall(rf"^{re.escape(str(faulty))}.(\S+), line (\d)", result.out, re.MULTILINE)
    lines = {"train.jsonl": "234", "dev.csv": "23", "test/a.ann": "41"}
    assert places == [(file, line) for file in lines for line in lines[file]]


def test_counts_lengths_distances_and_risks(cli, tmp_path):
    far = {"type": "[b]Go", "trigger": "went", "arguments": [{"role": "Place", "text": "New York"}]}
    write_rows(tmp_path / "train.jsonl", [HIRING])
    write_rows(tmp_path / "test.jsonl", [{"text": TEXT.upper()}, {"text": "Bo went. It is New York.", "events": [far]}])
    result = cli("inspect", tmp_path)
    lines = [" ".join(line.split()) for line in result.out.splitlines()]
    assert result.code == 0
    assert {"documents 1 2", "sentences with no event 0.0% 66.7%", "[b]Go 0 1", "Place 0 1", "Person 1 0"} <= set(lines)
    assert {"words in an argument 2 2 2 2", "words between argument and trigger 0 3 3 3"} <= set(lines)
    assert "Texts in both train and test: 1." in result.out
    assert "will see events everywhere" in result.out


def test_labels_that_differ_only_in_spelling_are_named(cli, tmp_path):
    path = write_rows(tmp_path / "a.jsonl", [HIRING, HIRING | {"events": [EVENT | {"type": "hire."}]}])
    assert f'different types: "Hire" ({path}, line 1), "hire." ({path}, line 2)' in cli("inspect", path).out


def test_score_reads_gold_in_the_named_format_and_encoding(cli, tmp_path):
    (tmp_path / "gold.txt").write_bytes("text;type;trigger\nBlå gikk.;Go;gikk\n".encode("cp1252"))
    options = ["--format", "csv", "--encoding", "cp1252"]
    cli("convert", tmp_path / "gold.txt", *options, "-o", tmp_path / "a.jsonl")
    result = cli("score", tmp_path / "gold.txt", tmp_path / "a.jsonl", *options, "--json")
    assert json.loads(result.out)["trg_c"]["f1"] == 1


def test_faults_stop_training_before_torch_is_imported(faulty):
    script = "import sys\nfrom rolecall.cli import main\ntry: main()\nfinally: print('torch' in sys.modules)"
    arguments = ["train", "--dataset", faulty, "--output-dir", faulty / "out"]
    result = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "False\n")
    assert "There are 7 faults" in result.stderr and "--skip-invalid" in result.stderr


def test_skipping_lists_the_faults_and_leaves_out_whole_documents(faulty, caplog):
    corpus = read_training_corpus(faulty, skip_invalid=True)
    assert [record["text"] for records in corpus.splits.values() for record in records] == [TEXT, "Ho.", "Ha."]
    assert all(fault in caplog.text for fault in corpus.faults)
    (faulty / "dev.csv").write_bytes(b"text,type\nBl\xe5,\n")
    with pytest.raises(RolecallError, match="cannot pass over a file"):
        read_training_corpus(faulty, skip_invalid=True)


def test_partly_labelled_triggers_train_and_score_arguments_alone(cli, encoder, tmp_path):
    data, out = tmp_path / "rams.jsonl", tmp_path / "out"
    cli("convert", write_rows(tmp_path / "a.jsonlines", [ROWS["rams"]]), "-o", data)
    train = ["train", "--dataset", data, "--backbone", encoder, "--output-dir", out, "--max-steps", 1]
    assert "cannot train a trigger head" in cli(*train, "--set", "trigger_head=true").err
    assert "Use --model rose" in cli(*train, "--model", "noreventgen").err
    result = cli(*train)
    assert "the trigger head is off" in result.err and "everywhere" not in result.err
    assert json.loads((out / "config.json").read_text())["trigger_head"] is False
    assert json.loads(cli("extract", out, data, "--given-triggers").out)["meta"]["partial_triggers"] is True


def test_partly_labelled_records_among_others_give_no_trigger_rows(cli, encoder, tmp_path):
    partial, out = HIRING | {"text": TEXT + " Hi.", "meta": {"partial_triggers": True}}, tmp_path / "out"
    for split in "train", "dev":
        write_rows(tmp_path / "data" / f"{split}.jsonl", [HIRING, partial])
    result = cli("train", "--dataset", tmp_path / "data", "--backbone", encoder, "--output-dir", out, "--max-steps", 1)
    assert result.code == 0, result.err
    processor = rolecall.load(out).processor
    assert [len(processor.training_rows([record])) for record in (HIRING, partial)] == [2, 1]
    assert "so the model is given those" in cli("evaluate", out, "--dataset", tmp_path / "data/dev.jsonl").err
    assert cli("extract", out, "--text", "=1+1", "-o", tmp_path / "a.csv", "--delimiter", ";").code == 0
    assert json.loads(cli("convert", tmp_path / "a.csv").out)["text"] == "=1+1"


def test_attributes_are_counted(cli, tmp_path):
    write_rows(tmp_path / "train.jsonl", [HIRING, {"text": TEXT, "events": [EVENT | {"attributes": ["Negation"]}]}])
    assert ["Negation", "1"] in [line.split() for line in cli("inspect", tmp_path).out.splitlines()]
