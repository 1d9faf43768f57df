import os
import subprocess
import sys

import cases
import pytest
import tiny

import rolecall

TEXT = "The Bank of Oslo hired Bo, and fired Cy."
HIRE = ("Hire", "hired", ("Employer", "Bank of Oslo"), ("Place", "Oslo"), ("Person", "Bo"))
FIRE = ("Fire", "fired", ("Employer", "The Bank"), ("Person", "Cy"))


def scored(record, *scores):
    for event, score in zip(record["events"], scores, strict=True):
        event["score"] = score
    return record


@pytest.fixture
def view(cli, open_page, tmp_path):
    def run(records, *flags):
        result = cli("view", tiny.write(tmp_path / "in.jsonl", records), "-o", tmp_path / "page.html", *flags)
        assert result.code == 0, result.err
        return open_page(tmp_path / "page.html")

    return run


def roles(page):
    return [label.get_attribute("data-label") for label in page.locator(".role:visible").all()]


def test_choosing_an_event_by_keyboard_or_mouse_shows_its_own_arguments(view):
    page = view([tiny.record(TEXT, HIRE, FIRE)])
    assert (page.locator(".text").text_content(), roles(page)) == (TEXT, [])
    page.locator("#search").focus()
    for key in "Tab", "Tab", "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    assert roles(page) == ["Place", "Employer", "Person"]
    assert "".join(page.locator("mark.argument").all_text_contents()) == "Bank of OsloBo"
    page.keyboard.press("ArrowDown")
    assert "".join(page.locator("mark.argument").all_text_contents()) == "The BankCy"
    page.keyboard.press("Escape")
    assert roles(page) == []
    page.locator("mark", has_text="hired").click()
    assert "Hire" in page.locator("[aria-pressed=true]").text_content()


def test_filters_and_search_reach_all_of_5000_documents_while_one_page_is_laid_out(view):
    records = [scored(tiny.record(f"{TEXT} No. {n}", HIRE), 0.4) for n in range(4999)]
    page = view([*records, scored(tiny.record(f"{TEXT} Blå", HIRE, FIRE), 0.9, 0.3)])
    assert (page.locator("article").count(), page.locator("#status").text_content()) == (25, "1–25 of 5,000")
    page.click("#next")
    assert page.locator(".text").first.text_content().endswith("No. 25")
    page.fill("#search", "BLÅ")
    assert page.locator("article h2").all_text_contents() == ["Document 5000"]
    page.fill("#search", "")
    page.select_option("#type", label="Fire (1)")
    assert page.locator("mark.trigger").all_text_contents() == ["fired"]
    page.select_option("#type", label="all")
    page.fill("#least", "0.5")
    assert page.locator("mark.trigger").all_text_contents() == ["hired"]
    assert page.locator(".events > li:visible").count() == 1


def test_correct_missed_and_spurious_are_told_in_words(view, tmp_path):
    right = tiny.record("Bo died.", ("Die", "died"))
    gold = tiny.write(tmp_path / "gold.jsonl", [tiny.record(TEXT, HIRE, FIRE), right])
    page = view([tiny.record(TEXT, (*HIRE[:3], ("Person", "Cy")), ("Die", "Cy")), right], "--gold", gold)
    lines = page.locator("article").first.locator("button, ul li").all_text_contents()
    assert [" ".join(line.split()) for line in lines] == [
        *("correct Hire hired", "correct Employer Bank of Oslo", "missed Place Oslo", "missed Person Bo"),
        *("spurious Person Cy", "missed Fire fired", "missed Employer The Bank", "missed Person Cy", "spurious Die Cy"),
    ]
    for choice, triggers in {
        "any error": ["hired", "fired", "Cy"],
        "anything missed": ["hired", "fired"],
        "anything spurious": ["hired", "Cy"],
        "missed events": ["fired"],
        "spurious events": ["Cy"],
        "missed arguments": ["hired"],
    }.items():
        page.select_option("#errors", choice)
        assert (page.locator("mark.trigger").all_text_contents(), page.locator("article").count()) == (triggers, 1)


def test_markup_in_texts_and_labels_stays_text(view):
    bad = cases.HOSTILE
    record = tiny.record(f"a {bad}", (bad, "a", (bad, bad)), id=bad)
    record["events"][0]["attributes"] = [bad]
    record["invalid"] = [{"kind": "type", "text": bad, "sentence": [0, 1]}]
    page = view([record])
    page.click("li button")
    assert (page.locator(".text").text_content(), roles(page)) == (record["text"], [bad])
    assert (page.locator("img").count(), page.locator("article h2").text_content()) == (0, bad)


def test_a_folder_of_shards_is_shown_as_a_stated_sample(cli, rose_checkpoint, tmp_path):
    source = tiny.write(tmp_path / "in.jsonl", [{"id": f"d{n}", "text": ""} for n in range(1500)])
    cli("extract", rose_checkpoint, source, "-o", tmp_path / "events")
    for flags in [], ["--gold", source]:
        assert cli("view", tmp_path / "events", "-o", tmp_path / "page.html", *flags).code == 0
        page = (tmp_path / "page.html").read_text()
        assert "sample of 1,000 out of 1,500 documents" in page
        assert (page.count('class="document"'), "<bdi>d14" in page, "<bdi>d149" in page) == (1000, True, True)


def test_the_page_is_escaped_utf8_in_any_locale(tmp_path):
    source = tiny.write(tmp_path / "in.jsonl", [{"text": "Sørlie <b> & 🚨"}])
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run([sys.executable, "-m", "rolecall", "view", source], cwd=tmp_path, env=environment, check=True)
    assert "Sørlie &lt;b&gt; &amp; 🚨" in (tmp_path / "events.html").read_text(encoding="utf-8")


def test_render_displays_in_a_notebook(open_page, tmp_path):
    page = rolecall.render(tiny.record(TEXT, HIRE))
    (tmp_path / "notebook.html").write_text(page._repr_html_(), encoding="utf-8")
    frame = open_page(tmp_path / "notebook.html").frame_locator("iframe")
    frame.locator("li button").click()
    assert roles(frame) == ["Place", "Employer", "Person"]
    frame.locator("#search").fill("nowhere")
    assert frame.locator("article").count() == 0
    assert "0 documents" in rolecall.render([])


def test_a_page_never_replaces_its_input(cli, tmp_path):
    source = tiny.write(tmp_path / "in.jsonl", [{"text": "Hi."}])
    assert (cli("view", source, "-o", source).code, source.read_text()) == (1, '{"text": "Hi."}\n')


def test_attributes_are_judged_in_the_text_and_the_list_and_can_be_filtered(view, tmp_path):
    expected, found = tiny.record(TEXT, HIRE, FIRE), tiny.record(TEXT, HIRE, FIRE)
    expected["events"][0]["attributes"], found["events"][0]["attributes"] = ["Negation", "Past"], ["Past", "Generic"]
    page = view([found], "--gold", tiny.write(tmp_path / "gold.jsonl", [expected]))
    assert page.locator(".flag").all_text_contents() == ["correct Past", "spurious Generic", "missed Negation"]
    assert page.locator(".text .attribute.missed:visible").get_attribute("data-label") == "Negation"
    assert page.locator(".text").text_content() == TEXT
    for label, triggers in ("no attribute", ["fired"]), ("Past", ["hired"]), ("", ["hired", "fired"]):
        page.select_option("#attribute", label)
        assert page.locator("mark.trigger").all_text_contents() == triggers
    page.select_option("#errors", "any error")
    assert page.locator("mark.trigger").all_text_contents() == ["hired"]


def test_a_least_score_leaves_out_predicted_events_and_arguments_but_no_gold(view, tmp_path):
    record = scored(tiny.record(TEXT, HIRE, FIRE), 0.9, 0.3)
    for argument, score in zip(record["events"][0]["arguments"], (0.9, 0.6, 0.2), strict=True):
        argument["score"] = score
    page = view([record], "--min-score", 0.5, "--gold", tiny.write(tmp_path / "gold.jsonl", [record]))
    page.fill("#least", "0.7")
    assert [
        " ".join(line.split()) for line in page.locator("li button:visible, ul li:visible").all_text_contents()
    ] == [
        *("correct Hire hired 0.90", "correct Employer Bank of Oslo 0.90", "missed Person Bo"),
        *("missed Fire fired", "missed Employer The Bank", "missed Person Cy"),
    ]
    page.locator("li button").first.click()
    assert roles(page) == ["Employer", "Person"]
    assert "with 1 event." in rolecall.render(record, min_score=0.5)


def test_the_address_holds_the_filters_and_the_page_so_that_back_and_a_sent_link_work(view):
    page = view([tiny.record(f"{TEXT} No. {n}", *[HIRE, FIRE][: 1 + n % 2]) for n in range(60)])

    def shows(kind, search, status):
        page.locator("#status").get_by_text(status, exact=True).wait_for()
        assert (page.input_value("#type"), page.input_value("#search")) == (kind, search)

    page.select_option("#type", "Fire")
    page.click("#next")
    assert page.url.endswith("#type=Fire&page=2")
    page.locator("#search").press_sequentially("No. 5")
    shows("Fire", "No. 5", "1–6 of 6")
    page.go_back()
    shows("Fire", "", "26–30 of 30")
    page.goto("about:blank")
    page.go_back()
    shows("Fire", "", "26–30 of 30")
    page.go_back()
    page.go_back()
    shows("", "", "1–25 of 60")
    page.evaluate("location.hash = 'type=Gone&page=99'")
    shows("", "", "51–60 of 60")


def test_paging_by_keyboard_keeps_the_focus_at_either_end(view):
    page = view([tiny.record(f"No. {n}") for n in range(30)])
    page.focus("#next")
    for key, focus, first in (
        ("Enter", "next", 25),
        ("Enter", "next", 25),
        ("Shift+Tab", "previous", 25),
        (" ", "previous", 0),
    ):
        page.keyboard.press(key)
        assert (page.locator(":focus").get_attribute("id"), page.text_content(".text")) == (focus, f"No. {first}")


def test_search_ignores_accents_and_marks_its_matches_across_spans(view):
    text = "🚨 The Café  hired Bo. Cafe\u0301 hired none."
    page = view([tiny.record(text, ("Hire", "hired", ("Employer", "Café"))), tiny.record("A cafe\u2019s.")])
    marked = """() => [...CSS.highlights.get("found")].map((found) => {
        const range = new Range();
        range.setStart(found.startContainer, found.startOffset);
        range.setEnd(found.endContainer, found.endOffset);
        return range.toString();
    })"""
    for words, matches in {
        "cafe hi": ["Café  hi", "Cafe\u0301 hi"],
        "CAFÉ": ["Café", "Cafe\u0301", "cafe"],
        "e's": ["e\u2019s"],
        "": [],
    }.items():
        page.fill("#search", words)
        assert page.evaluate(marked) == matches


def test_documents_without_a_prediction_are_explained_and_can_be_hidden(view, tmp_path):
    gold = [tiny.record(TEXT, HIRE, id=name) for name in "abc"]
    page = view([gold[1] | {"events": []}], "--gold", tiny.write(tmp_path / "gold.jsonl", gold))
    assert "lack 2 of the 3 gold documents" in page.text_content(".warning")
    assert ["no prediction" in name for name in page.locator("article h2").all_text_contents()] == [True, False, True]
    page.check("#predicted")
    assert page.locator("article h2").all_text_contents() == ["b"]


def test_a_filter_matches_either_side_and_changes_no_verdict(view, tmp_path):
    gold = [tiny.record(TEXT, HIRE, FIRE), tiny.record(TEXT, FIRE), tiny.record(TEXT, HIRE)]
    found = [tiny.record(TEXT, HIRE[:3], FIRE), gold[1], tiny.record(TEXT)]
    page = view(found, "--gold", tiny.write(tmp_path / "gold.jsonl", gold), "--filler", "bo")
    lines = page.locator("article h2, li button").all_text_contents()
    assert [" ".join(line.split()) for line in lines] == [
        *("Document 1", "correct Hire hired", "Document 3", "missed Hire hired")
    ]
    assert page.text_content("p code") == "--filler bo"


def test_in_a_long_text_choosing_an_event_keeps_its_words_and_the_list_in_sight(view, tmp_path):
    filler = " And so on." * 600
    record = scored(tiny.record(f"{filler} {TEXT}{filler}", HIRE, FIRE), 0.9, 0.9)
    page = view([record], "--gold", tiny.write(tmp_path / "gold.jsonl", [record]))
    trigger = page.locator("mark", has_text="hired")
    page.set_viewport_size({"width": 390, "height": 800})
    trigger.click()
    assert 0 < trigger.bounding_box()["y"] < 800
    page.set_viewport_size({"width": 720, "height": 800})
    trigger.click()
    controls = page.locator("#controls").bounding_box()
    assert page.locator("li button").first.bounding_box()["y"] >= controls["y"] + controls["height"] > 65
