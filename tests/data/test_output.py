import io

import pytest

from rolecall.data.writing import refuse_overwriting, write_records
from rolecall_core.errors import RolecallError

RECORD = {"text": "Sørlie 🚨", "events": []}
LINE = '{"text": "Sørlie 🚨", "events": []}\n'.encode()


def failing_records():
    yield RECORD
    raise RuntimeError("stopped halfway")


def test_file_gets_its_folders_and_ordinary_permissions(tmp_path):
    path, ordinary = tmp_path / "new" / "out.jsonl", tmp_path / "ordinary"
    ordinary.touch()
    assert write_records([RECORD, RECORD], path) == 2
    assert path.read_bytes() == LINE * 2
    assert path.stat().st_mode == ordinary.stat().st_mode


def test_replaced_file_keeps_its_permissions_and_the_links_to_it(tmp_path):
    path, link = tmp_path / "out.jsonl", tmp_path / "latest.jsonl"
    path.touch(mode=0o600)
    link.symlink_to(path)
    write_records([RECORD], link)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (LINE, 0o600)


def test_failed_run_leaves_the_earlier_file_whole_and_nothing_else(tmp_path):
    path = tmp_path / "out.jsonl"
    path.write_text("earlier")
    with pytest.raises(RuntimeError):
        write_records(failing_records(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_standard_output_is_streamed_as_utf8_whatever_the_locale(monkeypatch):
    written = io.BytesIO()
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(written, encoding="ascii"))
    with pytest.raises(RuntimeError):
        write_records(failing_records(), None)
    assert written.getvalue() == LINE


@pytest.mark.parametrize("name", ["out.xls", "out.PARQUET", "out.jsonl.gz", "."])
def test_name_that_promises_something_else_is_refused_before_any_work(tmp_path, name):
    with pytest.raises(RolecallError, match=r"\.jsonl"):
        write_records(failing_records(), tmp_path / name)


def test_input_is_protected_under_any_name(tmp_path):
    path, link = tmp_path / "in.jsonl", tmp_path / "link.jsonl"
    path.touch()
    link.symlink_to(path)
    for source, output in [(path, path), (path, link), (tmp_path, path)]:
        with pytest.raises(RolecallError, match="would be overwritten"):
            refuse_overwriting([source], output)
    refuse_overwriting([path, tmp_path], tmp_path / "new.jsonl")
    refuse_overwriting([path], None)
