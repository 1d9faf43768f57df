import json

from format_samples import ROWS, write_rows

SHORT = '{"text": "Blåbær hired Bo.", "events": [{"type": "Hire", "trigger": "hired"}]}\n'
COMPLETE = {
    "text": "Blåbær hired Bo.",
    "events": [{"type": "Hire", "trigger": {"start": 7, "end": 12, "text": "hired"}, "arguments": []}],
}


def test_standard_input_comes_out_with_offsets(cli):
    result = cli("convert", "-", stdin="\ufeff" + SHORT)
    assert (result.code, json.loads(result.out), result.err) == (0, COMPLETE, "")


def test_faulty_line_gives_one_message_and_no_output(cli):
    result = cli("convert", "-", stdin=SHORT + "{")
    assert (result.code, result.out) == (1, "")
    assert "standard input, line 2" in result.err


def test_one_of_several_splits_must_be_chosen(cli, tmp_path):
    (tmp_path / "train.jsonl").write_text('{"text": "Hi."}')
    (tmp_path / "dev.jsonl").write_text(SHORT, encoding="utf-8")
    result = cli("convert", tmp_path)
    assert result.code == 1
    assert "train, validation. Choose one with --split" in result.err
    output = tmp_path / "out" / "dev.jsonl"
    result = cli("convert", tmp_path, "--split", "dev", "-o", output)
    assert (result.code, result.out, json.loads(output.read_bytes())) == (0, "", COMPLETE)


def test_input_is_never_overwritten(cli, tmp_path):
    path = tmp_path / "data.jsonl"
    path.write_text(SHORT, encoding="utf-8")
    assert cli("convert", path, "-o", path).code == 1
    assert path.read_text(encoding="utf-8") == SHORT


def test_named_corpus_is_never_overwritten(cli, tmp_path):
    path = write_rows(tmp_path / "test.jsonlines", [ROWS["rams"]])
    result = cli("convert", "rams", "--data-dir", tmp_path, "-o", path)
    assert (result.code, json.loads(path.read_bytes())) == (1, ROWS["rams"])
