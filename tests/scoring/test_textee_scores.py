"""The six scores of the TextEE benchmark, against its definition: sets of tuples over the whole test file."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_scoring import SHELLED, counts, event, events, invalid, quick, record, score_events

import rolecall
from rolecall_core.errors import RolecallError

# What each score's tuples hold, beside their window.
PARTS = {
    "trg_i": ("trigger",),
    "trg_c": ("trigger", "type"),
    "arg_i_unattached": ("type", "span"),
    "arg_c_unattached": ("type", "span", "role"),
    "arg_i_pooled": ("trigger", "type", "span"),
    "arg_c_pooled": ("trigger", "type", "span", "role"),
}
APART = [event("shelled", "Attacker=Rebels", f"Target={town}") for town in ("Oslo", "Bergen")]
MERGED = event("shelled", "Attacker=Rebels", "Target=Oslo", "Target=Bergen")


def tuples(windows, parts):
    found = set()
    for number, window in enumerate(windows):
        for each in window:
            known = {"trigger": (each["trigger"]["start"], each["trigger"]["end"]), "type": each["type"]}
            spans = [{"span": (one["start"], one["end"]), "role": one["role"]} for one in each["arguments"]]
            for more in spans if "span" in parts else [{}]:
                found.add((number, *((known | more)[part] for part in parts)))
    return found


@quick
@given(st.lists(st.tuples(st.lists(events, max_size=6), st.lists(events, max_size=6)), min_size=1, max_size=3))
def test_the_six_scores_count_sets_of_tuples(windows):
    sides = list(zip(*windows, strict=True))
    scores = rolecall.score(*([record(*window) for window in side] for side in sides), keys="textee")
    assert list(scores) == list(PARTS)
    for key, parts in PARTS.items():
        gold, predicted = (tuples(side, parts) for side in sides)
        assert counts(scores[key]) == (len(gold & predicted), len(predicted), len(gold))


def test_pooling_forgets_which_event_of_a_trigger_has_an_argument():
    scores = score_events(APART, [MERGED], keys=["arg_c", "arg_c_pooled"], by="role")
    assert (counts(scores["arg_c"]), counts(scores["arg_c_pooled"])) == ((2, 3, 4), (3, 3, 3))
    assert counts(scores["arg_c_pooled"]["by_role"]["Attacker"]) == (1, 1, 1)


def test_an_invalid_generation_is_a_wrong_pooled_prediction():
    predicted = record(SHELLED, invalid=[invalid("argument", "Attack", "Target")])
    assert counts(rolecall.score([record(SHELLED)], [predicted], keys="arg_c_pooled")["arg_c_pooled"]) == (1, 2, 1)


def test_the_pooled_scores_are_given_only_when_asked_for(caplog):
    default, everything = score_events(APART, [MERGED]), score_events(APART, [MERGED], keys="all")
    assert everything.keys() - default.keys() == {"arg_i_pooled", "arg_c_pooled"}
    assert default.items() <= everything.items() and not caplog.text
    assert "pooled" not in json.dumps(rolecall.analyze([record(*APART)], [record(MERGED)]))


def test_a_chosen_score_that_the_records_cannot_give_is_named(caplog):
    scores = score_events([SHELLED], [event(None, "Target=Oslo") | {"sentence": [0, 38]}], keys="arg_c_pooled,evt_c")
    assert list(scores) == ["evt_c"]
    assert "Left out arg_c_pooled." in caplog.text


@pytest.mark.parametrize("keys", ["AC+", ["trg_c", None], 3])
def test_an_unknown_score_is_an_error_that_lists_the_known(keys):
    with pytest.raises(RolecallError, match=r"There is no score .*arg_c_pooled.*textee"):
        rolecall.score([], [], keys=keys)


def test_the_commands_take_keys(cli, tmp_path):
    for name, found in ("gold", APART), ("found", [MERGED]):
        (tmp_path / f"{name}.jsonl").write_text(json.dumps(record(*found)))
    result = cli("score", tmp_path / "gold.jsonl", tmp_path / "found.jsonl", "--keys", "TextEE, arg_c", "--json")
    assert [(key, values["f1"] == 1) for key, values in json.loads(result.out).items()] == [
        *((key, True) for key in PARTS),
        ("arg_c", False),
    ]
    early = cli("evaluate", tmp_path / "no-model", "--dataset", tmp_path / "gold.jsonl", "--keys", "ac")
    assert (early.code, "There is no score ac" in early.err) == (1, True)
