"""Datasets go to a mock of the Hub on the loopback interface, and come back by their id."""

import json

import mock_hub
import pytest
from format_samples import ROWS, write_rows

from rolecall.data.corpus import read_corpus
from rolecall_core.errors import RolecallError

SCRIPT = """
import json, rolecall
from rolecall.data.corpus import read_corpus
rolecall.load_dataset("rams", "rams").push_to_hub("me/events")
print(json.dumps(read_corpus("me/events").splits))
try:
    read_corpus("me/evnets")
except rolecall.RolecallError as error:
    print(error)
"""


def test_pushed_corpus_loads_by_its_id_without_its_code(tmp_path):
    write_rows(tmp_path / "rams/dev.jsonlines", [ROWS["rams"]])
    with mock_hub.serve(tmp_path) as hub:
        hub.repos["me/events"] = {"events.py": b"raise SystemExit"}
        result = hub.run(SCRIPT)
    splits, error = result.stdout.splitlines()
    assert json.loads(splits) == read_corpus("rams", tmp_path / "rams").splits
    assert "me/evnets is not a file or a folder, and no Hub dataset" in error
    assert "events.py" not in hub.fetched


@pytest.mark.parametrize("name", ["data/lables", "dta/train.jsonl", "./me/events", "a/b/c"])
def test_mistyped_path_is_not_taken_for_a_hub_id(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr("rolecall.data.corpus.download_from_hub")
    (tmp_path / "data").mkdir()
    with pytest.raises(RolecallError, match="is not a file, a folder or a named corpus"):
        read_corpus(name)
