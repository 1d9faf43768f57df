import json

import cases
import pytest
import tiny
from hypothesis import given, settings
from hypothesis import strategies as st

import rolecall

TEXT = "The big Oslo bank laid off Bo Lee, and Cy left."
EVENT = ("Fire", "laid off")
BANK = ("Employer", "big Oslo bank")


def system(gold, predicted):
    return rolecall.analyze(gold, predicted)["systems"]["predictions"]


def classes(found, key):
    return {name: (each["gold"], each["predicted"]) for name, each in found["errors"][key].items()}


@pytest.mark.parametrize(
    ("predicted", "arguments", "triggers"),
    [
        ([(*EVENT, BANK)], {}, {}),
        ([(*EVENT, ("Place", "big Oslo bank"))], {"wrong role": (1, 1)}, {}),
        ([(*EVENT, ("Employer", "bank"))], {"partial-less": (1, 1)}, {}),
        ([(*EVENT, ("Employer", "The big Oslo bank"))], {"partial-more": (1, 1)}, {}),
        ([(*EVENT, ("Employer", "The big"))], {"overlap": (1, 1)}, {}),
        ([(*EVENT, ("Employer", "Cy"))], {"wrong span": (1, 1)}, {}),
        ([(*EVENT, ("Person", "Cy"))], {"miss": (1, 0), "over-extraction": (0, 1)}, {}),
        ([("Hire", "laid off", BANK)], {"wrong type": (1, 1)}, {"wrong type": (1, 1)}),
        ([("Fire", "laid", BANK)], {"wrong trigger": (1, 1)}, {"wrong trigger": (1, 1)}),
        ([("Fire", "left", ("Person", "Cy"))], *[{"missed event": (1, 0), "spurious event": (0, 1)}] * 2),
    ],
)
def test_each_error_has_its_class(predicted, arguments, triggers):
    found = system([tiny.record(TEXT, (*EVENT, BANK))], [tiny.record(TEXT, *predicted)])
    assert (classes(found, "arg_c"), classes(found, "trg_c")) == (arguments, triggers)


def test_a_missed_argument_inside_another_is_nested_and_its_example_says_where():
    found = system([tiny.record(TEXT, (*EVENT, BANK, ("Place", "Oslo")))], [tiny.record(TEXT, (*EVENT, BANK))])
    [example] = found["errors"]["arg_c"]["nested argument"]["examples"]
    assert [(item["text"], item.get("status")) for item in example["gold"]["event"]["arguments"]] == [
        *(("big Oslo bank", None), ("Oslo", "missed"))
    ]
    assert len(example["predicted"]["event"]["arguments"]) == 1


def test_only_spans_within_or_around_another_are_nested():
    spans = "The big Oslo", "big Oslo bank", "bank", "Bo Lee", "Lee, and", "Cy"
    found = system([tiny.record(TEXT, (*EVENT, *(("Place", span) for span in spans)))], [tiny.record(TEXT, EVENT)])
    assert classes(found, "arg_c") == {"nested argument": (2, 0), "miss": (4, 0)}


def test_thousands_of_events_in_one_sentence_each_find_their_own_counterpart():
    count, text = 2000, "abc de f " * 2000

    def records(trigger, argument, *shared):
        def span(number, start, end):
            return {"start": 9 * number + start, "end": 9 * number + end}

        arguments = [[span(n, *argument) | {"role": "own"}, *shared] for n in range(count)]
        events = [{"type": "A", "trigger": span(*trigger(n)), "arguments": own} for n, own in enumerate(arguments)]
        return [{"text": text, "events": events}]

    gold, predicted = records(lambda n: (n, 0, 3), (4, 6)), records(lambda n: (n, 1, 2), (7, 8))
    predicted[0]["events"].reverse()
    assert classes(system(gold, predicted), "trg_c") == {"wrong trigger": (count, count)}

    subject = {"start": 7, "end": 8, "role": "shared"}
    gold, predicted = (records(lambda _: (0, 0, 3), (4, 6), subject) for _ in range(2))
    predicted[0]["events"] = predicted[0]["events"][:0:-1]
    found = system(gold, predicted)
    assert (found["scores"]["arg_c"]["correct"], classes(found, "arg_c")) == (2 * count - 2, {"missed event": (2, 0)})
    assert rolecall.render(predicted, gold).count('"verdict spurious"') == 1  # in the legend


SHORT = "a b c. D e f."
SPANS = st.sampled_from([(0, 1), (0, 3), (2, 3), (2, 5), (7, 8), (9, 12)]).map(
    lambda at: {"start": at[0], "end": at[1]}
)
ARGUMENTS = st.lists(st.builds(lambda span, role: span | {"role": role}, SPANS, st.sampled_from("xy")), max_size=3)
EVENTS = st.fixed_dictionaries(
    {"type": st.sampled_from("AB"), "trigger": SPANS | st.none(), "sentence": st.just([0, 6]), "arguments": ARGUMENTS}
)
INVALID = st.fixed_dictionaries({"kind": st.sampled_from(["type", "trigger", "role"]), "sentence": st.just([0, 6])})


@settings(max_examples=120, derandomize=True, deadline=None)
@given(st.lists(EVENTS, max_size=6), st.lists(EVENTS, max_size=6), st.lists(INVALID, max_size=1), st.booleans())
def test_the_classes_and_the_buckets_add_up_to_the_scorers_counts(gold, predicted, invalid, is_partial):
    gold = [{"text": SHORT, "events": gold, "meta": {"partial_triggers": is_partial}}]
    predicted = [{"text": SHORT, "events": predicted, "invalid": invalid}]
    scores, found = rolecall.score(gold, predicted), system(gold, predicted)
    for key, errors in found["errors"].items():
        for side in "gold", "predicted":
            assert sum(each[side] for each in errors.values()) == scores[key][side] - scores[key]["correct"]
        for unit in found["by_events"][key].values():
            for column in "gold", "predicted", "correct":
                assert sum(bucket[column] for bucket in unit["number"].values()) == scores[key][column]


def test_breakdowns_equal_values_worked_out_by_hand():
    fire, leave = (*EVENT, BANK, ("Person", "Cy")), ("Leave", "left", ("Person", "Cy"))
    gold = [tiny.record(TEXT, fire, leave), tiny.record(TEXT, leave)]
    predicted = [tiny.record(TEXT, (*EVENT, BANK, ("Place", "Cy")), ("Die", *leave[1:])), tiny.record(TEXT, leave)]
    for event, score in zip([*predicted[0]["events"], *predicted[1]["events"]], (0.9, 0.2, 0.6), strict=True):
        event["score"] = score
    found = system(gold, predicted)
    several = found["by_events"]["arg_c"]["sentence"]["one_or_several"]
    assert {name: each["f1"] for name, each in several.items()} == {"1": 1, "2+": pytest.approx(1 / 3)}
    assert {name: (each["correct"], each["gold"]) for name, each in found["by_distance"].items()} == {
        "0": (2, 3),
        "3-5": (0, 1),
    }
    assert found["type_confusion"] == [{"gold": "Leave", "predicted": "Die", "count": 1}]
    assert found["role_confusion"] == [{"gold": "Person", "predicted": "Place", "count": 1}]
    assert list(found["by_type"]["trg_c"]) == ["Die", "Leave", "Fire"]
    curve = {
        step["threshold"]: (step["trg_c"]["correct"], step["trg_c"]["predicted"]) for step in found["by_threshold"]
    }
    assert [curve[least] for least in (0.2, 0.25, 0.65, 0.95)] == [(2, 3), (2, 2), (1, 1), (0, 0)]


def test_intervals_and_the_paired_test_agree_with_the_binomial():
    right, wrong = tiny.record(TEXT, EVENT), tiny.record(TEXT, ("Hire", "laid off"))
    half, better = [right] * 50 + [wrong] * 50, [right] * 55 + [wrong] * 45
    figures = rolecall.analyze([right] * 100, {"half": half, "better": better, "again": half})
    assert figures["systems"]["half"]["scores"]["trg_c"]["interval"] == pytest.approx([0.4, 0.6], abs=0.011)
    tests = {(test["first"], test["second"]): test for test in figures["comparisons"] if test["key"] == "trg_c"}
    assert tests["half", "better"]["difference"] == pytest.approx(0.05)
    assert tests["half", "better"]["p"] == pytest.approx(2 / 2**5, abs=0.01)
    assert (tests["half", "again"]["p"], tests["half", "again"]["interval"]) == (1, [0, 0])


@pytest.mark.parametrize(
    ("wins", "losses", "verdict"),
    [
        (6, 0, "b is better than a by 15.0 points of F1 (95% interval 5.0 to 25.0). That is unlikely to be chance"),
        (5, 0, "b is ahead of a by 12.5 points of F1 (95% interval 0.0 to 25.0), but that could be chance"),
        (1, 3, "a is ahead of b by 5.0 points of F1 (95% interval -5.0 to 15.0), but that could be chance"),
        (2, 2, "a and b have the same F1."),
    ],
)
def test_the_verdict_the_interval_and_p_come_from_one_test(wins, losses, verdict):
    right, wrong = tiny.record(TEXT, EVENT), tiny.record(TEXT, ("Hire", "laid off"))
    rest = [right] * (40 - wins - losses)
    systems = {"a": [wrong] * wins + [right] * losses + rest, "b": [right] * wins + [wrong] * losses + rest}
    [test] = [test for test in rolecall.analyze([right] * 40, systems)["comparisons"] if test["key"] == "trg_c"]
    assert test["verdict"].startswith(f"On trg_c, {verdict}")
    assert (test["interval"][0] <= 0 <= test["interval"][1]) == (test["p"] >= 0.05)


def test_a_verdict_never_rounds_an_end_of_its_interval_to_zero():
    right, wrong = tiny.record(TEXT, EVENT), tiny.record(TEXT, ("Hire", "laid off"))
    many = tiny.record("a " * 5000)
    many["events"] = [{"type": "A", "trigger": {"start": at, "end": at + 1}} for at in range(0, 10_000, 2)]
    systems = {"a": [many, *[wrong] * 6], "b": [many, *[right] * 6]}
    [test] = [test for test in rolecall.analyze(systems["b"], systems)["comparisons"] if test["key"] == "trg_c"]
    assert "b is better than a by 0.12 points of F1 (95% interval 0.04 to 0.20)" in test["verdict"]


def test_the_page_opens_each_class_onto_examples_in_which_markup_stays_text(cli, open_page, tmp_path):
    bad = cases.HOSTILE
    gold = tiny.record(f"a b {bad}", (bad, "a", (bad, bad)), ("B", "b"), id=bad)
    predicted = tiny.record(gold["text"], (bad, "a", ("x", bad)), (bad, "b"), id=bad)
    predicted["events"][0]["score"] = 0.5
    predicted["invalid"] = [{"kind": "role", "type": bad, "role": bad, "text": bad, "sentence": [0, 3]}]
    files = [
        tiny.write(tmp_path / name, [item])
        for name, item in [("g.jsonl", gold), ("<b>/p.jsonl", predicted), ("p.jsonl", gold)]
    ]
    result = cli("analyze", *files, "-o", tmp_path / "a.html", "--json")
    assert json.loads(result.out)["systems"]["<b>/p.jsonl"]["invalid"]["role"] == 1
    page = open_page(tmp_path / "a.html")
    assert page.locator(".example:visible").count() == 0
    page.locator("summary", has_text="wrong role").click()
    assert page.locator(".example:visible .role.spurious").get_attribute("data-label") == "x"
    assert page.locator(".example:visible .text").first.text_content() == gold["text"]
    assert page.locator("img, script").count() == 0
    verdicts = page.locator("#verdicts li").all_text_contents()
    assert [verdict.split(",")[0] for verdict in verdicts] == ["On trg_c", "On arg_c"]
    assert all("ahead of <b>/p.jsonl" in verdict and verdict in result.err for verdict in verdicts)


def test_the_calibration_error_is_printed_returned_and_drawn_for_scored_predictions(cli, tmp_path):
    gold, predicted = tiny.record(TEXT, (*EVENT, BANK)), tiny.record(TEXT, (*EVENT, BANK), ("Leave", "left"))
    assert system([gold], [predicted])["calibration"] == {}
    right, wrong = predicted["events"]
    right["score"], right["arguments"][0]["score"], wrong["score"], wrong["attributes"] = 0.9, 0.4, 0.3, ["Generic"]
    files = tiny.write(tmp_path / "g.jsonl", [gold]), tiny.write(tmp_path / "p.jsonl", [predicted])
    result = cli("analyze", *files, "--json", "-o", tmp_path / "a.html")
    found = json.loads(result.out)["systems"]["p.jsonl"]
    assert "20.0 points for events and 60.0 points for arguments" in result.err
    assert found["calibration"]["arguments"]["bins"] == [{"score": 0.4, "precision": 1, "count": 1}]
    assert found["by_attribute"]["Generic"]["predicted"] == 1
    assert (tmp_path / "a.html").read_text(encoding="utf-8").count('aria-label="Reliability') == 2
    kept = json.loads(cli("analyze", *files, "--json", "--min-score", 0.5).out)["systems"]["p.jsonl"]
    assert (kept["scores"]["trg_c"]["f1"], kept["scores"]["arg_c"]["predicted"]) == (1, 0)
