"""The examples in the README and the docs run as written, on a tiny backbone."""

import json
import re
import shlex
from pathlib import Path

import pytest
import tiny

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def test_the_readmes_commands_and_every_pages_python_run(cli, encoder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    label = json.loads(blocks(PAGES[0], "json")[0])
    tiny.write(tmp_path / "labels.jsonl", [label | {"text": label["text"] + " " * count} for count in range(10)])
    tiny.write(tmp_path / "more-labels.jsonl", [label])
    commands = [
        line for block in blocks(PAGES[0], "bash") for line in block.splitlines() if line.startswith("rolecall")
    ]
    for command in commands:
        arguments = shlex.split(command, comments=True)[1:]
        if arguments[0] == "train":
            arguments += ["--backbone", encoder, "--max-steps", 60, "--learning-rate", 3e-3]
        result = cli(*arguments)
        assert result.code == 0, result.err
    assert json.loads(result.out)["events"][0]["trigger"] == {"start": 5, "end": 10, "text": "hired"}
    for page in PAGES:
        for block in blocks(page, "python"):
            exec(block, {})
            assert capsys.readouterr().out, f"an example in {page.name} printed nothing"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
