import csv

import cases
import pytest
import tiny

from rolecall_core.checks import check_record
from rolecall_core.record import above_score

TEXT = "Hi there. Acme hired Bo and Cy."
HIRE = ("Hire", "hired", ("Employer", "Acme"), ("Person", "Bo"))
RECORDS = [
    tiny.record(TEXT, (*HIRE, ("Person", "Cy")), id="007", meta={"Tags": ["Work", "news"], "date": "2024-01-31"}),
    tiny.record("Acme HIRED Bo.", ("Hire", "HIRED", *HIRE[2:]), meta={"tags": ["work", "work"], "date": "2024-06-01"}),
    tiny.record("Bo died.", ("Die", "died"), meta={"tags": ["news"], "date": "2024-06-30T23:00:00+02:00"}),
    tiny.record("Rain.", meta={"tags": ["news"]}),
]


@pytest.fixture
def report(cli, tmp_path):
    def run(records, *flags):
        result = cli("report", tiny.write(tmp_path / "a [1]'.jsonl", records), "-o", tmp_path / "r.html", *flags)
        result.tables = {}
        for file in tmp_path.glob("r-tables/*.csv"):
            with file.open(encoding="utf-8-sig", newline="") as stream:
                result.tables[file.stem] = ["/".join(row) for row in csv.reader(stream)]
        return result

    return run


def with_column(name, values):
    return [tiny.record("Bo died.", ("Die", "died"), meta={name: value}) for value in values]


def test_the_tables_hold_counts_worked_out_by_hand(report, tmp_path):
    gold = tiny.write(tmp_path / "gold.jsonl", [tiny.record("Bo wed.", ("Marry", "wed"))])
    tables = report(RECORDS, "--by", "tags", "--gold", gold).tables
    assert tables["statistics"][1:7] == [
        *("documents/4", "sentences/5", "documents with events/3", "words/13", "events/3", "arguments/5")
    ]
    assert tables["types"] == ["type/events/gold events", "Hire/2/0", "Die/1/0", "Marry/0/1"]
    assert tables["triggers"][1:] == ["Die/died/1", "Hire/hired/2"]
    assert tables["fillers"][1:] == ["Hire/Employer/Acme/2", "Hire/Person/Bo/2", "Hire/Person/Cy/1"]
    assert tables["pairs"][1:] == [
        *("Hire/Employer/Person/Acme/Bo/2", "Hire/Employer/Person/Acme/Cy/1", "Hire/Person/Person/Bo/Cy/1")
    ]
    assert [row.lower() for row in tables["tags"]] == ["tags/documents/hire/die", "news/3/1/1", "work/2/2/0"]
    assert tables["timeline"][1::5] == ["2024-01-01/1/1/0", "2024-06-01/2/1/1"]
    assert tables["timeline"][2] == "2024-02-01/0/0/0"
    assert tables["events-Hire"][:2] == [
        "document/id/date/tags/sentence/trigger/score/Person/Employer",
        """1/007/2024-01-31/["Work","news"]/Acme hired Bo and Cy./hired//Bo | Cy/Acme""",
    ]


def test_top_and_excluded_tags_narrow_the_report(report):
    result = report(RECORDS, "--by", "tags", "--top", 1, "--exclude-tags", "NEWS, sprot")
    assert ([row.lower() for row in result.tables["tags"][1:]], len(result.tables["fillers"])) == (["work/2/2/0"], 3)
    assert '"sprot"' in result.err
    assert '"Tags", "date", "tags"' in report(RECORDS, "--by", "tgas").err


@pytest.mark.parametrize(
    ("cell", "flags", "tags"),
    [
        ('["a, b", "c"]', [], ["a, b", "c"]),
        ("""['a, b', "c's"]""", [], ["a, b", "c's"]),
        ("a; c;", ["--tag-separator", ";"], ["a", "c"]),
        ("a, b", ["--tag-separator", "none"], ["a, b"]),
        ([{"name": "a", "id": 1}], [], ["a"]),
        ('{a,"b c"}', ["--tag-separator", ","], ["a", "b c"]),
        (7, [], ["7"]),
    ],
)
def test_tags_as_archives_write_them(report, cell, flags, tags):
    assert report(with_column("t/~", [cell]), "--by", "t/~", *flags).tables["tags"][1:] == [
        f"{tag}/1/1" for tag in tags
    ]


def test_a_possible_separator_is_asked_for(report):
    result = report(with_column("tags", ["a", "a|b"]), "--by", "tags")
    assert (result.code, '--tag-separator "|"' in result.err, result.tables) == (1, True, {})


@pytest.mark.parametrize(
    ("values", "flags"),
    [
        (["2024/3/5", "20240313"], []),
        (["05.03.2024 14:30", "13.03.2024"], []),
        (["3/5/2024 2:30 PM", "3/13/2024"], []),
        (["5. mars 2024 kl. 14:30", "March 13, 2024"], []),
        (["Tue, 05 Mar 2024 10:00:00 +0100", "Wed Mar 13 10:00:00 2024"], []),
        (["Tue 05/03/2024 10:00", "kl. 14:30 13.03.2024"], []),
        (["tirsdag 5. mars 2024 kl. 14.30", "Wed, 13 Mar 2024 10:00:00 GMT"], []),
        (["45356", 45364.5], ["--date-format", "excel"]),
        ([1709632800, 1710324000000], []),
        (["5.3.24", "13-Mar-24"], ["--date-format", "dmy"]),
        (["065 2024 10", "073 2024 11"], ["--date-format", "%j %Y %H"]),
    ],
)
def test_dates_in_any_spelling_give_the_same_timeline(report, values, flags):
    result = report(with_column("Published At", values), *flags)
    assert result.tables["timeline"][1::8] == ["2024-03-05/1/1", "2024-03-13/1/1"], result.err


@pytest.mark.parametrize(
    "values", [["01/02/2024", "03/04/2024"], ["13/02/2024", "02/13/2024"], ["13.02.24"], ["Mon 03/02/2024"]]
)
def test_an_ambiguous_date_is_asked_for(report, values):
    result = report(with_column("date", values))
    assert (result.code, "--date-format" in result.err, result.tables) == (1, True, {})
    assert "timeline" not in report(with_column("date", values), "--date-column", "none").tables


def test_unreadable_dates_are_counted_and_never_completed(report):
    result = report(with_column("date", ["2024-03-05", "March 2024", "2024-02-30", "9999-12-31", "1970-01-01"]))
    assert result.tables["timeline"][1:] == ["2024-03-05/1/1"]
    assert 'no readable date in "date": 4' in result.err


@pytest.mark.parametrize(
    ("day", "values"),
    [
        (
            "2024-03-15",
            [
                *("15-17 March 2024", "15th to 17th of March, 2024", "March 15–17, 2024", "15.–17. mars 2024"),
                *("fra 15. til 17. mars 2024", "15 March - 2 April 2024", "Mar 15 – Apr 2, 2024", "15/16 March 2024"),
                *("15 March 2024 to 2 April 2025", "2024-03-15/2024-03-17", "2024-03-15/17", "15-17.3.2024"),
                *("15.03.2024-17.03.2024", "15.3.–2.4.2024", "15 March 10:00 – 17 March 12:00 2024", "15MAR2024"),
                *("3pm, 15 March 2024", "2024 Mar 15", "15 March 2024 14.30 BST"),
            ],
        ),
        ("2024-03-05", ["5-7 March 2024", "3/5 - 3/17/2024"]),
        ("2024-12-30", ["30 December – 2 January 2025", "30.12.-2.1.2025"]),
    ],
)
def test_a_range_is_its_first_day(report, day, values):
    result = report(with_column("date", values))
    assert result.tables["timeline"][1:] == [f"{day}/{len(values)}/{len(values)}"], result.err


def test_an_unclear_date_is_counted_and_never_guessed(report, tmp_path):
    unclear = [
        *("5 or 7 March 2024", "2024-03-05 or 2024-04-05", "5 March 2024?", "before 5 March 2024", "30-2 March 2024"),
        *("March-April 2024", "5 March 2023-24 or so", "12-11-10 March 2024", "5-7 March", "3/5-17/2024", "2023-2024"),
        *("March 2023 - 5 April 2024", "5-32 March 2024", "9-7.3.2024", "10-12/2024"),
    ]
    result = report(with_column("date", ["2024-03-05", *unclear]))
    assert result.tables["timeline"][1:] == ["2024-03-05/1/1"]
    assert "15 documents with no readable date" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_very_long_sentence_is_not_repeated_whole_for_each_event(report):
    text = "a " * 2000 + "died" + " b" * 2000
    [row] = report([tiny.record(text, ("Die", "died"))]).tables["events-Die"][1:]
    assert row.split("/")[2] == f"[…] {text[3000:5000]} […]"


def test_a_new_report_replaces_its_own_tables_and_no_others(report, cli, tmp_path):
    report(RECORDS)
    (tmp_path / "r-tables/mine.csv").write_text("kept")
    tables = report(RECORDS[3:]).tables
    assert ("events-Hire" in tables, tables["mine"]) == (False, ["kept"])
    tiny.write(tmp_path / "other-tables/types.csv", [])
    assert "other files" in cli("report", tmp_path / "a [1]'.jsonl", "-o", tmp_path / "other.html").err


def test_an_unfinished_folder_is_reported_as_such(cli, rose_checkpoint, tmp_path):
    source, folder = tiny.write(tmp_path / "in.jsonl", ["Acme hired Bo.", *[""] * 1000]), tmp_path / "e[1]*"
    cli("extract", rose_checkpoint, source, "-o", folder)
    (folder / "part-000001.parquet").unlink()
    assert cli("report", folder, "-o", tmp_path / "r.html").code == 0
    assert "1 of its 2 shards" in (tmp_path / "r.html").read_text()
    assert "Acme" in (tmp_path / "r-tables/events-Hire.csv").read_text()


def test_hostile_text_stays_text_in_the_page_the_queries_and_the_tables(report, open_page, tmp_path):
    bad = cases.HOSTILE
    events = [(name, "=1+1", (bad, bad), ("b", "@x")) for name in (bad, "../../x", "A?", "a!")]
    record = tiny.record(f"=1+1 {bad} @x", *events, id=bad, meta={bad: [bad], "date": "2024-01-02"})
    record["events"].append(record["events"][0] | {"attributes": [bad]})
    result = report([record, record | {"id": "2", "meta": {"date": bad}}], "--by", bad, "--exclude-tags", bad[1:])
    assert result.code == 0, result.err
    assert len([name for name in result.tables if name.startswith("events-")]) == 4
    assert result.tables["triggers"][1] == "../../x/'=1+1/2"
    page = open_page(tmp_path / "r.html")
    assert page.locator(".text").first.text_content() == record["text"]
    page.locator("details a", has_text=bad).nth(1).click()
    page.wait_for_selector("#panel")
    assert f"“{bad}” as {bad}" in page.text_content("#panel-title")
    assert page.text_content("#sample .text") == record["text"]
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def hiring(word, *marks, person="Bo", type="Hire"):
    event = {"type": type, "trigger": word, "arguments": [{"role": "Person", "text": person}], "attributes": [*marks]}
    return {"text": f"They {word} {person}.", "events": [event], "meta": {"tags": ["work"], "date": "2024-01-02"}}


MARKED = [
    hiring("hired"),
    hiring("hired", "Urgency=High"),
    hiring("hire", "Negation", "Urgency=Low", person="Cy"),
    hiring("fire", "Negation", type="Fire"),
]


def test_marked_events_are_in_no_plain_count_and_are_shown_apart(report, open_page, tmp_path):
    gold = tiny.write(tmp_path / "gold.jsonl", MARKED[:3])
    tables = report(MARKED, "--by", "tags", "--gold", gold).tables
    assert tables["types"] == [
        "type/events/marked events/gold events/marked gold events",
        "Hire/1/2/1/2",
        "Fire/0/1/0/0",
    ]
    assert {"documents with events/1", "events/1", "arguments/1", "marked events/3"} <= set(tables["statistics"])
    assert [tables[name][1:] for name in ("triggers", "fillers", "tags", "timeline")] == [
        *(["Hire/hired/1"], ["Hire/Person/Bo/1"], ["work/4/1/0"], ["2024-01-02/4/1/0"])
    ]
    assert tables["attributes"][1:3] == ["Fire/Negation/0/1", "Hire/Negation/0/1"]
    assert [len(tables[name]) - 1 for name in ("events-Hire", "events-Fire", "marked-Hire")] == [1, 0, 2]
    assert tables["marked-Hire"][2].endswith("/hire//Negation | Urgency=Low/Cy")
    page = open_page(tmp_path / "r.html")
    rows = page.locator("table", has_text="Negation").locator("tr").all_inner_texts()
    assert [row.split() for row in rows] == [
        ["type", "plain", "marked", "Negation", "Urgency=High", "Urgency=Low"],
        ["Hire", "1", "2", "1", "1", "1"],
        ["Fire", "0", "1", "1", "0", "0"],
    ]
    assert page.locator("details .attribute[data-label=Negation]").count() == 2


@pytest.mark.parametrize(
    ("names", "types"),
    [
        ("urgency", ["Hire/2/1", "Fire/0/1"]),
        ("Urgency=Low, Negation", ["Hire/2/1", "Fire/1/0"]),
        ("all", ["Hire/3", "Fire/1"]),
        ("Negated", ["Hire/1/2", "Fire/0/1"]),
    ],
)
def test_named_attributes_count_as_plain(report, names, types):
    result = report(MARKED, "--count-as-plain", names)
    assert result.tables["types"][1:] == types
    assert ('no event has these attributes: "Negated"' in result.err) == (names == "Negated")


def test_a_least_score_gives_the_report_of_the_filtered_records_and_spares_the_gold(report, tmp_path):
    records = [check_record(record, "") for record in (RECORDS[0], *MARKED)]
    for record, score in zip(records, (0.5, 0.4, 0.9, 0.9, 0.1), strict=True):
        record["events"][0]["score"] = score
    records[0]["events"][0]["arguments"][0]["score"] = 0.49
    flags = "--by", "tags", "--gold", tiny.write(tmp_path / "gold.jsonl", records)
    tables = report(records, "--min-score", 0.5, *flags).tables
    assert (tables["types"][1:], "arguments/2" in tables["statistics"]) == (["Hire/1/2/2/2", "Fire/0/0/0/1"], True)
    assert tables == report([above_score(record, 0.5) for record in records], *flags).tables
    assert "No event or argument has a score" in report(RECORDS, "--min-score", 0.5).err


def test_letter_case_does_not_decide_which_of_equally_common_fillers_are_listed(report):
    hires = [("Hire", "hired", ("Employer", "Acme"), ("Person", name)) for name in ("Cy", "al")]
    tables = report([tiny.record("Acme hired Cy and al.", *hires)], "--top", 1).tables
    assert (tables["fillers"][2], tables["pairs"][1]) == ("Hire/Person/al/1", "Hire/Employer/Person/Acme/al/1")


def test_a_filler_or_a_pair_that_an_event_repeats_counts_once(report):
    record = tiny.record("Acme hired Bo, BO.", ("Hire", "hired", *HIRE[2:], ("Person", "BO")))
    tables = report([record]).tables
    assert tables["fillers"][2].lower() == "hire/person/bo/1"
    assert [row.lower() for row in tables["pairs"][1:]] == ["hire/employer/person/acme/bo/1"]


@pytest.mark.parametrize(
    ("dates", "unit", "periods"),
    [
        (["1970-01-02", "2024-03-01", "2024-03-09"], "day", 9),
        (["2023-10-01", *(f"2024-03-{day}" for day in range(1, 21)), "2099-01-05"], "day", 20),
        ([f"{year}-06-15" for year in range(1990, 2025)], "year", 35),
        (["2020-01-01"] * 40 + ["2021-01-01"], "year", 2),
        (["2015-05-05"] * 5 + ["2024-05-05"] * 20, "month", 109),
    ],
)
def test_the_timelines_step_comes_from_the_bulk_of_the_dates(report, dates, unit, periods):
    result = report(with_column("date", dates))
    header, *rows = result.tables["timeline"]
    strays = len(dates) - sum(int(row.split("/")[1]) for row in rows)
    assert (f"far from the rest: {strays}." in result.err) == (unit == "day")
    assert (header.split("/")[0], len(rows)) == (unit, periods)
