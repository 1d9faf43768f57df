"""Opening a figure of the report, and running the command that it shows."""

import shlex
import subprocess
from pathlib import Path

import cases
import pyarrow.parquet as pq
import pytest
import tiny

from dataset_scripts.io.arrow_schema import to_table
from rolecall.data.corpus import read_split
from rolecall_core.checks import check_record

NAMES = ["Bo", "BO", "İz  ΟΔΟΣ", "-o $(echo x) `y` it's\x15\n*", cases.HOSTILE]


def article(number):
    name, kind = NAMES[number % 5], ("Hire", "Lay\x1b off")[number % 2]
    meta = {"When": f"{number % 2 + 1}/3/2024 10:00" if number else "5/5/1971", "Top ics": f"all; t{number % 2}'s"}
    agents = [("Agent", "They"), ("Agent", "took")][: number % 3]
    event = kind, "took", ("Person", name), *agents, *[("Place", name)] * (number == 1)
    record = check_record(tiny.record(f"They took {name}.", event, id="same", meta=meta), "")
    record["events"][0] |= {"score": 0.9 if number % 7 != 6 else 0.1, "attributes": ["Negation"] * (number % 9 == 8)}
    record["events"][0]["arguments"][0]["score"] = 0.9 if number % 11 != 10 else 0.1
    return record


def write_folder(folder, records):
    """Write the first of two shards, as an unfinished `extract` leaves them."""
    shards = [{"documents": len(records)}] * 2
    manifest = {"rolecall_version": "0", "format_version": 1, "options": {}, "rejects": 0, "shards": shards}
    tiny.write(folder / "_manifest.json", [manifest])
    pq.write_table(to_table(records), folder / "part-000000.parquet")


@pytest.mark.parametrize(("source", "write"), [("my 'own'.jsonl", tiny.write), ("casie", write_folder)])
def test_each_figures_command_lists_exactly_its_events(cli, open_page, tmp_path, monkeypatch, source, write):
    monkeypatch.chdir(tmp_path)
    write(Path(source), list(map(article, range(24))))
    columns = "--by", "top ics", "--tag-separator", ";", "--date-column", "when", "--date-format", "dmy"
    assert cli("report", source, *columns, "--min-score", 0.5).code == 0
    page = open_page(tmp_path / "report.html")
    assert page.title() == ("Report on the folder “casie”" if source == "casie" else f"Report on {source}")
    panels = page.evaluate("""() => [...new Set([...document.links].map((link) => link.hash))].map((hash) => {
        location.hash = hash;
        dispatchEvent(new Event("hashchange"));
        const all = (selector) => [...document.querySelectorAll(selector)].map((each) => each.textContent);
        return [...all("#panel-title, #panel pre"), all("#sample .text")];
    })""")
    assert {"--type", "--trigger", "--other-filler", "--attribute", "--tag", "--date", "..2024-02-29"} <= {
        word for _, command, _, _ in panels for word in command.split()
    }
    assert all(command.isprintable() for _, command, _, _ in panels)
    script = "rolecall() { printf '%s\\0' \"$@\"; echo; }\n" + "\n".join(command for _, command, _, _ in panels)
    lines = subprocess.run(["sh"], input=script.encode(), capture_output=True, check=True).stdout.decode().splitlines()
    for (title, _, _, sample), line in zip(panels, lines, strict=True):
        assert cli(*line.split("\0")[:-2], "selected.jsonl").code == 0
        listed = [record["text"] for record in read_split("selected.jsonl", unique_ids=False) for _ in record["events"]]
        assert (len(listed), set(sample) <= set(listed)) == (int(title.split()[0]), True), title
    title, _, command, _ = panels[0]
    count = int(title.split()[0])
    for flags, shown in ([], f"{count} documents with {count} events"), (["--sample", 2], f"2 out of {count} doc"):
        assert cli(*shlex.split(command)[1:], *flags).code == 0
        assert shown in Path("selected.html").read_text(encoding="utf-8")


def test_a_figure_opens_onto_its_sample_and_its_own_timeline_and_back_closes_it(cli, open_page, tmp_path):
    days = ["2024-03-01"] * 4 + ["2024-03-03", "2024-03-03", "1970-06-01"]
    records = [tiny.record("Bo died.", ("Die", "died", ("Victim", "Bo")), meta={"date": day}) for day in days]
    records += [tiny.record("Cy left.", (f"T{n}", "left"), meta={"date": "2024-03-02"}) for n in range(7)]
    cli("report", tiny.write(tmp_path / "a.jsonl", records), "-o", tmp_path / "r.html")
    page = open_page(tmp_path / "r.html")

    def opened(link):
        link.click()
        page.wait_for_selector("#panel")
        bars = [bar.get_attribute("title") for bar in page.locator("#panel .bars a:visible").all()]
        return page.text_content("#panel-title"), page.text_content("#sample-size"), bars

    assert opened(page.get_by_role("link", name="Bo", exact=True)) == (
        "7 Die events with “Bo” as Victim",
        "A random sample: 3 of the 7",
        ["2024-03-01: 4", "2024-03-02: 0", "2024-03-03: 2"],
    )
    assert page.locator("#sample mark").all_text_contents() == ["Bo", "died"] * 3
    assert "1 more undated or outside it" in page.text_content("#panel figcaption")
    page.reload()
    assert page.is_visible("#panel")
    page.go_back()
    page.wait_for_selector("#panel", state="hidden")
    bar = page.locator(".timeline", has_text="Events").get_by_title("2024-03-03")
    for _ in range(2):
        assert opened(bar) == ("2 events in documents dated 2024-03-03", "The whole list", [])
        page.keyboard.press("Escape")
        page.wait_for_url((tmp_path / "r.html").as_uri())
    assert "dated far before the rest: 1 document with 1 event" in page.inner_text("body")
    assert page.locator("#other-types a").all_text_contents() == ["T5", "T6"]
    assert opened(page.locator("#other-types a").last)[2][1] == "2024-03-02: 1"


def test_the_page_does_not_grow_with_the_events(cli, tmp_path):
    sizes = []
    for count in 100, 1000:
        records = [tiny.record(f"No{n % 20} died.", ("Die", "died", ("Victim", f"No{n % 20}"))) for n in range(count)]
        cli("report", tiny.write(tmp_path / "a.jsonl", records), "-o", tmp_path / "r.html")
        sizes.append((tmp_path / "r.html").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]


def test_a_pair_opens_onto_the_events_in_which_its_fillers_lie_apart(cli, open_page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    apart = tiny.record("Oslo hit Oslo.", ("Hit", "hit", ("Agent", "Oslo"), ("Place", "Oslo")), id="apart")
    apart["events"][0]["arguments"] = [
        {"role": role, "start": start, "end": start + 4} for role, start in (("Agent", 0), ("Place", 9))
    ]
    same = tiny.record("Oslo hit.", ("Hit", "hit", ("Agent", "Oslo"), ("Place", "Oslo")))
    cli("report", tiny.write(Path("a.jsonl"), [same, apart]))
    page = open_page(tmp_path / "report.html")
    page.locator("details td a").last.click()
    page.wait_for_selector("#panel")
    assert page.text_content("#panel-title") == "1 Hit event with “Oslo” as Agent and “Oslo” as Place"
    assert cli(*shlex.split(page.text_content("pre"))[1:]).code == 0
    assert [record["id"] for record in read_split("selected.csv")] == ["apart"]
