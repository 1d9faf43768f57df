import io
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from rolecall.cli import main

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def corpora():
    folder = Path(os.environ.get("ROLECALL_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set ROLECALL_TEST_DATA to the folder that holds the public corpora")
    return folder


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run `rolecall ARGS` in this process."""

    def run(*args, stdin=None):
        if stdin is not None:
            data = stdin.encode() if isinstance(stdin, str) else stdin
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code or 0, out=out, err=err)

    return run
