"""Predictions may give their spans as strings that occur twice or not at all. Gold may not."""

import json
import time

import pytest
import tiny
from mock_endpoint import event

import rolecall
from rolecall_core.checks import check_record

TEXT = "Hackers breached Acme on Monday. Acme said that they stole passwords."
ARGUMENTS = [{"role": "Victim", "start": 17, "end": 21}, {"role": "Data", "text": "passwords"}]
GOLD = {"text": TEXT, "events": [{"type": "Breach", "trigger": "breached", "arguments": ARGUMENTS}]}
FOUND = {"text": TEXT, "events": [event("Breach", "breached", ("Victim", "Acme"), ("Data", "user logins"))]}


def counts(scores, key="arg_c"):
    return [scores[key][name] for name in ("correct", "predicted", "gold")]


@pytest.mark.parametrize("name", ["found.jsonl", "found.csv"])
def test_a_repeated_string_is_taken_near_its_trigger_and_an_absent_one_is_wrong(cli, tmp_path, name):
    gold, found = tiny.write(tmp_path / "gold.jsonl", [GOLD]), tmp_path / name
    table = f"text,type,trigger,role,argument\n{TEXT},Breach,breached,Victim,Acme\n,,,Data,user logins\n"
    found.write_text(table if name.endswith("csv") else json.dumps(FOUND))
    result = cli("score", gold, found, "--json")
    assert (counts(json.loads(result.out)), "1 spans in 2 arguments" in result.err) == ([1, 2, 2], True)
    assert json.loads(cli("analyze", gold, found, "--json").out)["systems"][name]["invalid"]["argument"] == 1
    assert cli("view", found, "--gold", gold, "-o", tmp_path / "page.html").code == 0
    assert "occurs 2 times" in cli("score", found, gold).err


def test_python_is_as_lenient_with_predictions_and_as_strict_with_gold():
    assert counts(rolecall.score([GOLD], [FOUND])) == [1, 2, 2]
    assert rolecall.analyze([GOLD], [FOUND])["systems"]["predictions"]["invalid"]["argument"] == 1
    with pytest.raises(rolecall.RolecallError, match="occurs 2 times"):
        rolecall.score([FOUND], [GOLD])


def test_an_absent_trigger_is_wrong_and_so_are_its_attached_arguments():
    found = {"text": TEXT, "events": [event("Breach", "breach", ("Data", "passwords"))]}
    scores = rolecall.score([GOLD], [found])
    assert [counts(scores, key) for key in ("trg_c", "arg_c", "arg_c_unattached")] == [[0, 1, 1], [0, 1, 2], [1, 1, 2]]


@pytest.mark.parametrize("order", [1, -1])
def test_a_repeated_trigger_goes_with_its_arguments_in_any_order_and_however_often_it_occurs(order):
    text = "".join(f"Acme hired P{number:02} today. " for number in range(12))
    written = [event("Hire", "hired", ("Employer", "Acme"), ("Person", f"P{number:02}")) for number in range(12)]
    gold = json.loads(json.dumps(written))
    for number, each in enumerate(gold):
        each["trigger"] = {"start": 22 * number + 5, "end": 22 * number + 10}
        each["arguments"][0] |= {"start": 22 * number, "end": 22 * number + 4}
    scores = rolecall.score([{"text": text, "events": gold}], [{"text": text, "events": written[::order]}])
    assert counts(scores) == [24, 24, 24]


@pytest.mark.parametrize("person", ["P{}", "Bo"])
def test_thousands_of_events_on_one_repeated_trigger_are_placed_quickly(person):
    people = [person.format(number) for number in range(2000)]
    text = " ".join(f"Acme hired {name} today." for name in people)
    events = [event("Hire", "hired", ("Employer", "Acme"), ("Person", name)) for name in people]
    started = time.process_time()
    placed = check_record({"text": text, "events": events}, "here", lenient=True)["events"]
    assert time.process_time() - started < 4  # Trying every occurrence for every event takes 20 seconds.
    assert len({each["trigger"]["start"] for each in placed}) == 2000
    assert {item["start"] - each["trigger"]["start"] for each in placed for item in each["arguments"]} == {-5, 6}


def test_a_null_text_is_an_unfilled_role_in_predictions_and_a_clear_error_in_gold():
    found = {"text": TEXT, "events": [event("Breach", "breached", ("Victim", None), ("Data", "passwords"))]}
    assert counts(rolecall.score([GOLD], [found])) == [1, 1, 2]
    with pytest.raises(rolecall.RolecallError, match='argument has no "text"'):
        rolecall.score([found], [GOLD])


@pytest.mark.parametrize("trigger", ["breached", "hacked"])
def test_partly_labelled_gold_counts_absent_strings_though_it_is_split_into_other_sentences(trigger):
    text = "So it was and Hackers breached Acme"
    gold = {"text": text, "sentences": [[0, 9], [10, 35]], "meta": {"partial_triggers": True}}
    gold["events"] = [event("Breach", "breached", ("Victim", "Acme"))]
    found = {"text": text, "events": [event("Breach", trigger, ("Victim", "Acme"), ("Data", "logins"))]}
    assert counts(rolecall.score([gold], [found]), "arg_c_unattached") == [1, 2, 1]


def test_offsets_that_contradict_their_string_are_still_an_error():
    wrong = {"text": TEXT, "events": [event("Breach", {"start": 0, "end": 8, "text": "breached"})]}
    with pytest.raises(rolecall.RolecallError, match="is given as 0-8"):
        rolecall.score([GOLD], [wrong])
