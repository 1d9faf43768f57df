"""All four pages on a phone, and in both themes."""

import numpy as np
import pytest
import tiny

from rolecall.pages.explanation import Explanation, SlotWeights, WeightedWord
from rolecall_core.checks import check_record

KIND, ROLE, ADDRESS = "Conflict.Attack.DetonateExplode.Unspecified", "Vulnerable_System_Owner", "www." + "x" * 80
TEXT = f"Acme hit {ADDRESS}"
RECORD = tiny.record(TEXT, (KIND, "hit", (ROLE, "Acme"), ("Place", ADDRESS)), id=ADDRESS)
STICKING_OUT = """() => [...document.querySelectorAll("body :not(svg *)")]
    .filter((each) => each.getBoundingClientRect().right > innerWidth).map((each) => each.outerHTML.slice(0, 80))"""
# The lightness, from 0 to 1, of the page's background, and of all text, in the charts too, that has none of its own.
LIGHTNESS = """() => {
    const lightness = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).reduce((sum, part) => sum + part / 765, 0);
    const style = (selector, name) => [...document.querySelectorAll(selector)].map((e) => getComputedStyle(e)[name]);
    const text = [...style("p, td, th, a, mark, .verdict", "color"), ...style("svg [id*=tick] text", "fill")];
    const grounds = style("body, mark.trigger, .chip, .warning, dialog", "backgroundColor");
    return [grounds.map(lightness), text.map(lightness)];
}"""


def explanation():
    words = [WeightedWord(0, 4, 0.0003), WeightedWord(5, 8, 0.0001), WeightedWord(9, len(TEXT), 0.0016)]
    nodes, slots = [(KIND, ROLE), (KIND, "Place")], [SlotWeights(1, ROLE, 1, words)]
    return Explanation(nodes, np.full((2, 2, 2), 0.5), check_record(RECORD, ""), slots).page()


@pytest.mark.parametrize("command", ["report", "view", "analyze", "explain"])
def test_a_page_fits_390_pixels_and_follows_the_systems_theme(cli, open_page, tmp_path, command):
    gold = tiny.write(tmp_path / "gold.jsonl", [RECORD | {"meta": {"date": "2024-03-05", "tags": ADDRESS}}])
    wrong = tiny.record(TEXT, (KIND, "hit", ("Place", "Acme")), id=ADDRESS)
    found, file = tiny.write(tmp_path / "found.jsonl", [wrong]), tmp_path / "page.html"
    if command == "explain":
        explanation().save(file)
    else:
        flags = {"report": ["--by", "tags", "--gold", found], "view": ["--gold", found], "analyze": [found, gold]}
        assert cli(command, gold, *flags[command], "-o", file).code == 0
    page = open_page(file)
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("for (const each of document.querySelectorAll('details')) each.open = true")
    if opener := {"report": "details td a", "view": "li button"}.get(command):
        page.locator(opener).last.click()
        page.wait_for_selector("#panel, .choosing")
    assert (page.evaluate(STICKING_OUT), page.evaluate("document.documentElement.scrollWidth")) == ([], 390)
    grounds, text = page.evaluate(LIGHTNESS)
    assert min(grounds) > 0.7 and max(text) < 0.4
    page.emulate_media(color_scheme="dark")
    grounds, text = page.evaluate(LIGHTNESS)
    assert max(grounds) < 0.3 and min(text) > 0.6
    assert page.evaluate("getComputedStyle(document.body).printColorAdjust") == "exact"  # or bars and marks are lost
    assert page.locator('svg [style*="fill: #ffffff"]:not(text)').count() == 0


def test_an_explanation_gives_shares_within_the_text_and_says_what_lies_outside(open_page, tmp_path):
    explanation().save(tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    assert [word.get_attribute("title") for word in page.locator(".weights span").all()] == ["15.0%", "5.0%", "80.0%"]
    assert f"“{ADDRESS}” has the most: 80.0%. Outside it lies 99.8% of the weight." in page.text_content(".slots")


def test_an_explanation_names_each_role_once_and_folds_its_further_slots_away(open_page, tmp_path):
    slots = [SlotWeights(1, ROLE, number, [WeightedWord(0, 4, 0.1)]) for number in (1, 2, 3)]
    Explanation([], None, check_record(RECORD, ""), slots).page().save(tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    assert page.inner_text(".slots").startswith(f"{ROLE}: Acme")
    assert page.locator(".weights:visible").count() == 1
    page.get_by_text("2 further slots").click()
    assert page.locator(".weights:visible").count() == 3


def test_a_large_heat_map_stays_readable_on_a_phone_and_scrolls_in_its_own_box(open_page, tmp_path):
    nodes = [("Hire", f"Role {number}") for number in range(40)]
    Explanation(nodes, np.full((2, 40, 40), 0.5), None, []).page().save(tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    page.set_viewport_size({"width": 390, "height": 800})
    pixels = "(text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a"
    assert page.locator("[id^=ytick] text").first.evaluate(pixels) > 7.5
    assert page.evaluate("document.documentElement.scrollWidth") == 390
