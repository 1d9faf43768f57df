"""The examples in the README and the docs run as written, on a tiny backbone."""

import json
import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pytest
import tiny
from mock_endpoint import serving

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def run_commands(cli, page, *training_flags):
    printed = []
    for line in "".join(blocks(page, "bash")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "rolecall":
            result = cli(*arguments, *training_flags * (arguments[0] == "train"))
            assert result.code == 0, result.err
            printed.append(result.out)
    return printed


def test_the_newsrooms_commands_lead_from_labels_to_a_report(cli, generator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs/norwegian.md"
    labels, archive = blocks(page, "csv")
    header, rows = labels.split("\n", 1)
    copies = "".join(rows.replace(".;", "." * count + ";") for count in range(1, 7))
    (tmp_path / "etiketter.csv").write_text(f"{header}\n{copies}", encoding="utf-8")
    (tmp_path / "arkiv.csv").write_text(archive, encoding="utf-8")
    run_commands(cli, page, "--backbone", generator, "--max-steps", 200, "--eval-steps", 200, "--learning-rate", 1e-2)
    events = (tmp_path / "rapport-tables/events-Arrest-Jail.csv").read_text(encoding="utf-8")
    assert '"a/101"' in events
    assert '"pågrep"' in events
    assert '"nyheter"' not in (tmp_path / "rapport-tables/tags.csv").read_text(encoding="utf-8")


def test_the_readmes_commands_and_every_pages_python_run(cli, encoder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    label = json.loads(blocks(PAGES[0], "json")[0])
    tiny.write(tmp_path / "labels.jsonl", [label | {"text": label["text"] + " " * count} for count in range(10)])
    tiny.write(tmp_path / "more-labels.jsonl", [label])
    tiny.write(tmp_path / "articles/news.jsonl", [label])
    printed = run_commands(cli, PAGES[0], "--backbone", encoder, "--max-steps", 60, "--learning-rate", 3e-3)
    assert json.loads(printed[3])["events"][0]["trigger"] == {"start": 5, "end": 10, "text": "hired"}
    assert "hired" in (tmp_path / "report-tables/events-Hire.csv").read_text(encoding="utf-8")
    for page in PAGES:
        for block in blocks(page, "python"):
            exec(block, {})
            assert capsys.readouterr().out, f"an example in {page.name} printed nothing"


def test_a_teacher_a_student_and_its_successor_train_as_the_page_says(cli, encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    label = json.loads(blocks(PAGES[0], "json")[0])
    for name in "labels.jsonl", "more-labels.jsonl":
        tiny.write(tmp_path / name, [label])
    tiny.write(tmp_path / "articles/news.jsonl", [{"text": "Zeta hired Cy."}])
    for name in "FacebookAI/roberta-base", "sentence-transformers/all-MiniLM-L6-v2":
        shutil.copytree(encoder, name)  # A folder wins over a Hub id.
    run_commands(cli, ROOT / "docs/few-labels.md", "--max-steps", 1)
    assert "Also 1 model-labelled" in (tmp_path / "student/README.md").read_text()
    assert "Backbone: student" in (tmp_path / "newer/README.md").read_text()


def check_every_document(draft, saved):
    sheet = (book := openpyxl.load_workbook(draft)).active
    for *_, mark in sheet.iter_rows(min_row=2):
        mark.value = "yes"
    Path(saved).parent.mkdir(exist_ok=True)
    book.save(saved)


def test_the_tutorial_leads_from_raw_text_to_a_report(cli, encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs/tutorial.md"
    Path("schema.yaml").write_text(blocks(page, "yaml")[0])
    tiny.write(tmp_path / "texts/news.jsonl", [{"text": f"Acme hired Bo {number}."} for number in range(34)])
    flags = "--backbone", encoder, "--max-steps", 40, "--learning-rate", 3e-3, "--bf16", "false"
    with serving() as server:
        commands = "".join(blocks(page, "bash")).replace("http://localhost:8080/v1", server.url)
        for line in commands.replace("--limit 300", "--limit 30").splitlines():
            _, command, *arguments = shlex.split(line)
            if command == "inspect":
                check_every_document("draft.xlsx", "labels/first.xlsx")
            result = cli(command, *arguments, *flags * (command == "train"))
            assert (result.code, "not to be trusted" in result.err) == (0, False), result.err
            if command == "suggest":
                check_every_document("review.xlsx", "labels/second.xlsx")
    assert len(server.requests) == 30
    card = Path("first/README.md").read_text()
    assert "my-model drafted the labels of 27 of the training documents, of which 27 are marked as checked" in card
    assert "Data: 31 documents" in Path("second/README.md").read_text()
    assert Path("report-tables/events-Hire.csv").read_text().count('"hired"') == 34


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], name
