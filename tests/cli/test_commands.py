import json
import subprocess
import sys

import cases
import pytest
import tiny

import rolecall

PLAIN = cases.CASES["plain"]


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_extract_reads_text_files_records_and_standard_input(cli, rose_checkpoint, tmp_path):
    crlf = cases.CASES["carriage returns"]
    (tmp_path / "a.txt").write_bytes(crlf["text"].encode())
    records = tiny.write(tmp_path / "b.jsonl", [{"id": "b", "text": "Hi."}])
    result = cli("extract", rose_checkpoint, tmp_path / "a.txt", records, "-", "--text", "", stdin=json.dumps(PLAIN))
    assert [tiny.spans(item) for item in lines(result.out)] == [tiny.spans(crlf), [], tiny.spans(PLAIN), []]


def test_extract_shows_a_table_on_a_terminal_and_text_stays_text(cli, rose_checkpoint, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    out = cli("extract", rose_checkpoint, "--text", PLAIN["text"], "--text", "[/bold] \x1b[2J").out
    assert any("Employer" in line and "Acme" in line for line in out.splitlines())
    assert "[/bold]" in out
    assert "\x1b[2J" not in out


def test_an_unknown_given_type_comes_back_without_arguments_and_is_named_once(cli, rose_checkpoint, tmp_path):
    item = tiny.record("Acme hired Bo.", ("Marry", "Bo", ("Person", "Acme")), cases.HIRE)
    result = cli("extract", rose_checkpoint, tiny.write(tmp_path / "in.jsonl", [item] * 3), "--given_triggers")
    assert [tiny.spans(found) for found in lines(result.out)] == [[("Marry", (11, 13), []), *tiny.spans(PLAIN)]] * 3
    assert result.err.count("Marry") == 1


def test_a_failed_extract_leaves_the_input_and_an_earlier_output_whole(cli, rose_checkpoint, tmp_path):
    bad, out = tiny.write(tmp_path / "in.jsonl", [PLAIN, {"txt": "Hi."}]), tiny.write(tmp_path / "out.jsonl", [PLAIN])
    assert "in.jsonl, line 2" in cli("extract", rose_checkpoint, bad, "-o", out).err
    assert "also an input" in cli("extract", rose_checkpoint, out, "-o", out).err
    assert lines(out.read_text()) == [PLAIN]


@pytest.mark.parametrize("given", [[], ["--given-triggers"]])
def test_evaluate_keeps_files_from_which_score_gives_the_same_result(cli, rose_checkpoint, tmp_path, given):
    missed = tiny.record("Hi.", ("Marry", "Hi", ("Person", "Hi")))
    gold = tiny.write(tmp_path / "test.jsonl", [PLAIN, missed])
    scores = json.loads(cli("evaluate", rose_checkpoint, "--dataset", gold, "--json", "-o", tmp_path / "o", *given).out)
    assert [scores["arg_c"][name] for name in ("correct", "predicted", "gold")] == [2, 2, 3]
    assert ("arg_c_in_order" in scores) == bool(given)
    assert json.loads(cli("score", tmp_path / "o/gold.jsonl", tmp_path / "o/predictions.jsonl", "--json").out) == scores
    assert json.loads((tmp_path / "o/scores.json").read_text()) == scores


def test_light_commands_do_not_import_torch(tmp_path):
    file = tiny.write(tmp_path / "gold.jsonl", [PLAIN])
    script = "import sys; sys.modules['torch'] = None; import rolecall.cli; rolecall.cli.main()"
    pages = ["view", file], ["analyze", file, file], ["report", file]
    for arguments in (
        ["--help"],
        ["train", "--help"],
        ["score", file, file],
        ["convert", file],
        ["inspect", file],
        *pages,
    ):
        result = subprocess.run(
            [sys.executable, "-c", script, *arguments], capture_output=True, text=True, cwd=tmp_path
        )
        assert result.returncode == 0, result.stderr


def test_the_bundled_sample_is_valid_and_its_unseen_texts_are_not_in_it():
    folder = rolecall.__path__[0] + "/samples"
    sample = rolecall.load_dataset(f"{folder}/news_en.jsonl")["train"]
    assert len(set(sample["text"])) == len(sample) >= 500
    assert len({event["type"] for events in sample["events"] for event in events}) == 8
    with open(f"{folder}/news_en_unseen.txt", encoding="utf-8") as unseen:  # noqa: PTH123
        assert set(unseen.read().splitlines()).isdisjoint(sample["text"])


def test_evaluate_does_not_replace_labels_that_happen_to_be_named_gold(cli, rose_checkpoint, tmp_path):
    mine = tiny.write(tmp_path / "mine/gold.jsonl", [{"text": "Mine."}])
    result = cli("evaluate", rose_checkpoint, "--dataset", tiny.write(tmp_path / "t.jsonl", [PLAIN]), "-o", mine.parent)
    assert result.code == 1
    assert lines(mine.read_text()) == [{"text": "Mine."}]
