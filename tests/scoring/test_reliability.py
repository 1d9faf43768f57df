import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rolecall
from rolecall.scoring.reliability import calibration_error, judged_scores

TEXT = "Acme hired Bo and fired Cy."
INVALID = [{"kind": kind, "text": "x", "sentence": [0, 27]} for kind in ("type", "argument")]


def event(trigger, score=None, *arguments, type="Hire"):
    """Each argument is its text and its score."""
    arguments = [{"role": "Person", "text": text, "score": own} for text, own in arguments]
    return {"type": type, "trigger": trigger, "sentence": [0, 27], "score": score, "arguments": arguments}


def records(*events, **fields):
    return [{"text": TEXT, "events": list(events), **fields}]


def test_events_on_one_trigger_count_once_and_the_likelier_gets_the_argument():
    gold = records(event("hired", None, ("Bo", None)))
    twins = event("hired", 0.3, ("Bo", 0.4)), event("hired", 0.9, ("Bo", 0.8))
    judged = judged_scores(gold, records(*twins, event("fired", 0.6, ("Bo", 0.7))))
    assert sorted(judged["events"]) == [(0.6, False), (0.9, True)]
    assert sorted(judged["arguments"]) == [(0.4, False), (0.7, False), (0.8, True)]
    assert judged["gold"] == {"events": 1, "arguments": 1}


def test_partly_labelled_gold_judges_only_arguments():
    gold = records(event("hired", None, ("Bo", None)), meta={"partial_triggers": True})
    judged = judged_scores(gold, records(event("hired", 0.9, ("Bo", 0.8)), event("fired", 0.6, ("Cy", 0.7))))
    assert (judged["events"], judged["arguments"]) == ([], [(0.8, True)])


scores = st.sampled_from([None, 0.2, 0.5, 0.9])
events = st.builds(
    lambda trigger, score, arguments, type: event(trigger, score, *arguments, type=type),
    st.sampled_from(["hired", "fired"]),
    scores,
    st.lists(st.tuples(st.sampled_from(["Acme", "Bo", "Cy"]), scores), max_size=3),
    st.sampled_from(["Hire", "Fire"]),
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(events, max_size=5), st.lists(events, min_size=1, max_size=6), st.booleans())
def test_the_pairs_add_up_to_the_scorers_counts_and_for_events_at_any_threshold(gold, predicted, has_triggers):
    keys = ("trg_c", "arg_c") if has_triggers else ("evt_c", "arg_c_unattached")
    sides = records(*gold), records(*(e if has_triggers else e | {"trigger": None} for e in predicted), invalid=INVALID)
    judged = judged_scores(*sides)
    for level, key, least in [("arguments", keys[1], 0), *(("events", keys[0], least) for least in (0, 0.5, 0.9, 1))]:
        kept, unscored = [hit for score, hit in judged[level] if score >= least], judged["unscored"][level]
        counts = sum(kept) + unscored.correct, len(kept) + unscored.predicted, judged["gold"][level]
        values = rolecall.score(*sides, min_score=least)[key]
        assert counts == (values["correct"], values["predicted"], values["gold"])


def test_the_error_is_the_mean_gap_in_ten_bins_of_equal_counts():
    # Two pairs to a bin, whose mean scores are 0.805, 0.825, ... 0.985. Half of each bin is right.
    found = calibration_error([(0.8 + step / 100, step % 2 == 0) for step in reversed(range(20))])
    assert found["error"] == pytest.approx(0.895 - 0.5)
    assert (len(found["bins"]), found["bins"][0]) == (10, {"score": pytest.approx(0.805), "precision": 0.5, "count": 2})


def test_equal_scores_that_are_right_as_often_as_they_say_have_no_error():
    assert calibration_error([(0.7, number < 70) for number in range(100)])["error"] == pytest.approx(0)


def test_fewer_than_ten_pairs_get_a_bin_each():
    assert calibration_error([(0.9, True), (0.3, False)])["error"] == pytest.approx(0.2)
    assert calibration_error([])["bins"] == []
