import re
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rolecall
from rolecall_core.errors import RolecallError

TEXT = "Rebels shelled Oslo and bombed Bergen. Then police fought police."
TRIGGERLESS_KEYS = {"evt_c", "arg_i_unattached", "arg_c_unattached"}
quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def span(word, text=TEXT):
    """The span of a word; `police#1` is its second occurrence."""
    word, _, nth = word.partition("#")
    start, end = list(re.finditer(rf"\b{word}\b", text))[int(nth or 0)].span()
    return {"start": start, "end": end, "text": word}


def event(trigger, *arguments, type="Attack", text=TEXT):
    """An event with arguments written as `Role=word`."""
    pairs = [argument.split("=") for argument in arguments]
    return {
        "type": type,
        "trigger": span(trigger, text) if trigger else None,
        "arguments": [{"role": role, **span(word, text)} for role, word in pairs],
    }


def record(*events, text=TEXT, **fields):
    return {"text": text, "events": list(events), **fields}


def score_events(gold, predicted, *, text=TEXT, **options):
    return rolecall.score([record(*gold, text=text)], [record(*predicted, text=text)], **options)


def counts(values):
    return values["correct"], values["predicted"], values["gold"]


SHELLED = event("shelled", "Target=Oslo")
BOMBED = event("bombed", "Target=Bergen")


@pytest.mark.parametrize("match", ["offsets", "text"])
def test_gold_scores_one_against_itself_on_all_nine_keys(match):
    perfect = {"precision": 1.0, "recall": 1.0, "f1": 1.0, "correct": 2, "predicted": 2, "gold": 2}
    keys = {"trg_i", "trg_c", "arg_i", "arg_c", "arg_i_in_order", "arg_c_in_order", *TRIGGERLESS_KEYS}
    assert score_events([SHELLED, BOMBED], [SHELLED, BOMBED], match=match) == dict.fromkeys(keys, perfect)


@pytest.mark.parametrize("match", ["offsets", "text"])
def test_swapped_targets_score_zero_attached_and_one_unattached(match):
    swapped = [event("shelled", "Target=Bergen"), event("bombed", "Target=Oslo")]
    scores = score_events([SHELLED, BOMBED], swapped, match=match)
    assert (scores["arg_c"]["f1"], scores["arg_c_unattached"]["f1"]) == (0, 1)


def test_wrong_trigger_word_keeps_only_the_keys_that_ignore_triggers():
    scores = score_events([SHELLED], [event("bombed", "Target=Oslo")])
    assert [scores[key]["f1"] for key in ("trg_i", "evt_c", "arg_c", "arg_c_unattached")] == [0, 1, 0, 1]


def test_wrong_type_keeps_only_trigger_identification():
    scores = score_events([SHELLED], [event("shelled", "Target=Oslo", type="Visit")])
    assert [key for key, values in scores.items() if values["correct"]] == ["trg_i"]


def test_one_span_in_a_right_and_a_wrong_role_costs_only_classification_precision():
    scores = score_events([SHELLED], [event("shelled", "Target=Oslo", "Place=Oslo")])
    assert scores["arg_i"]["f1"] == 1
    assert (scores["arg_c"]["precision"], scores["arg_c"]["recall"]) == (0.5, 1)
    assert scores["arg_c"]["f1"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("match", ["offsets", "text"])
@pytest.mark.parametrize("key", ["arg_i", "arg_c", "arg_c_in_order", "arg_c_unattached"])
def test_one_of_two_mentions_of_a_word_is_half_the_recall(key, match):
    gold = event("fought", "Attacker=police", "Attacker=police#1")
    assert score_events([gold], [event("fought", "Attacker=police")], match=match)[key]["recall"] == 0.5


def test_a_far_argument_counts_as_missed():
    text = "Rebels shelled it. " + "Rain fell today. " * 300 + "It was Oslo."
    gold = event("shelled", "Attacker=Rebels", "Target=Oslo", text=text)
    assert score_events([gold], [event("shelled", "Attacker=Rebels", text=text)], text=text)["arg_c"]["recall"] == 0.5


def test_events_on_one_trigger_match_in_any_order_except_for_the_in_order_keys():
    events = [SHELLED, event("shelled", "Target=Bergen")]
    scores = score_events(events, events[::-1])
    assert (scores["arg_c"]["f1"], scores["arg_c_in_order"]["f1"]) == (1, 0)
    assert (counts(scores["trg_c"]), counts(scores["evt_c"])) == ((1, 1, 1), (2, 2, 2))


def test_merging_two_events_on_one_trigger_is_credited_for_one():
    gold = [SHELLED, event("shelled", "Target=Bergen")]
    assert counts(score_events(gold, [event("shelled", "Target=Oslo", "Target=Bergen")])["arg_c"]) == (1, 2, 2)


def test_each_key_pairs_events_for_itself():
    gold = [event("shelled", "A=Oslo", "A=Bergen"), event("shelled", "B=Oslo")]
    scores = score_events(gold, [event("shelled", "B=Oslo", "B=Bergen")])
    assert (scores["arg_i"]["correct"], scores["arg_c"]["correct"]) == (2, 1)


def test_thirty_events_on_one_trigger_are_all_paired():
    events = [event("shelled", "Attacker=Rebels", f"Role{number}=Oslo") for number in range(30)]
    assert counts(score_events(events, events[:4:-1])["arg_c"]) == (50, 50, 60)


def test_a_repeated_argument_counts_once():
    assert counts(score_events([SHELLED], [event("shelled", "Target=Oslo", "Target=Oslo")])["arg_c"]) == (1, 1, 1)


def test_two_types_on_one_span_are_one_trigger_to_identify_and_two_to_classify():
    scores = score_events([SHELLED, event("shelled", type="Damage")], [SHELLED])
    assert (counts(scores["trg_i"]), counts(scores["trg_c"])) == ((1, 1, 1), (1, 1, 2))


@pytest.mark.parametrize(("match", "expected"), [("offsets", (1, 1, 1)), ("text", (1, 1, 2))])
def test_a_shared_unattached_argument_counts_once_by_offsets_and_per_event_by_text(match, expected):
    gold = [event("shelled", "Attacker=Rebels"), event("bombed", "Attacker=Rebels")]
    assert counts(score_events(gold, gold[:1], match=match)["arg_c_unattached"]) == expected


@pytest.mark.parametrize(("match", "f1"), [("offsets", 0), ("text", 1)])
def test_another_occurrence_of_the_word_matches_only_by_text(match, f1):
    scores = score_events([event("fought", "Target=police")], [event("fought", "Target=police#1")], match=match)
    assert scores["arg_c"]["f1"] == f1


def test_the_same_words_in_another_sentence_do_not_match_by_text():
    text = "Bo hit Cy. Al hit Cy."
    gold, predicted = event("hit", "Target=Cy", text=text), event("hit#1", "Target=Cy#1", text=text)
    assert not any(values["correct"] for values in score_events([gold], [predicted], text=text, match="text").values())


def test_sentences_are_the_golds():
    whole = {"sentences": [[0, len(TEXT)]]}
    assert rolecall.score([record(SHELLED)], [record(event("fought"), **whole)])["evt_c"]["f1"] == 0
    assert rolecall.score([record(SHELLED, **whole)], [record(event("fought"))])["evt_c"]["f1"] == 1


def test_scores_are_micro_averaged():
    gold = [record(SHELLED), record(event("bombed", "Attacker=Rebels", "Target=Bergen", "Place=Oslo"))]
    assert rolecall.score(gold, [record(SHELLED), record()])["arg_c"]["recall"] == 0.25


def test_in_order_keys_need_the_golds_triggers_in_every_document():
    scores = rolecall.score([record(SHELLED), record(SHELLED, BOMBED)], [record(SHELLED), record(BOMBED, SHELLED)])
    assert not [key for key in scores if key.endswith("in_order")]


def test_no_predicted_events_give_zeros_and_not_absent_keys():
    zeros = {"precision": 0, "recall": 0, "f1": 0, "correct": 0, "predicted": 0, "gold": 1}
    keys = {"trg_i", "trg_c", "arg_i", "arg_c", *TRIGGERLESS_KEYS}
    assert score_events([SHELLED], []) == dict.fromkeys(keys, zeros)


def test_nothing_to_score_gives_zeros():
    assert rolecall.score([], [])["arg_c"]["f1"] == 0
    assert score_events([], [], text="")["arg_c"]["f1"] == 0


@pytest.mark.parametrize("match", ["offsets", "text"])
def test_keys_that_need_a_trigger_are_absent_when_either_side_has_none(match):
    triggerless = [{**event(None, "Target=Oslo"), "sentence": [0, 38]}]
    for sides in ([SHELLED], triggerless), (triggerless, [SHELLED]):
        scores = score_events(*sides, match=match)
        assert {key: values["f1"] for key, values in scores.items()} == dict.fromkeys(TRIGGERLESS_KEYS, 1)


def test_a_triggerless_event_is_placed_by_its_sentence():
    predicted = [{**event(None), "sentence": [38, len(TEXT)]}]
    assert score_events([SHELLED], predicted)["evt_c"]["f1"] == 0
    assert score_events([event("fought")], predicted)["evt_c"]["f1"] == 1


def test_a_triggerless_event_among_others_costs_attached_precision():
    scores = score_events([SHELLED, BOMBED], [SHELLED, {**event(None, "Target=Bergen"), "sentence": [0, 38]}])
    assert [counts(scores[key]) for key in ("trg_c", "arg_c", "arg_c_unattached")] == [(1, 1, 2), (1, 2, 2), (2, 2, 2)]


def test_documents_match_by_id_in_any_order(caplog):
    gold = [record(SHELLED, id="a"), record(BOMBED, id="b")]
    assert rolecall.score(iter(gold), reversed(gold))["arg_c"]["f1"] == 1
    assert not caplog.records


def test_documents_match_by_position_when_one_side_has_no_ids():
    named, unnamed = [record(SHELLED, id="a"), record(BOMBED, id="b")], [record(SHELLED), record(BOMBED)]
    assert rolecall.score(named, unnamed)["arg_c"]["f1"] == rolecall.score(unnamed, named)["arg_c"]["f1"] == 1


def test_some_ids_are_enough_when_both_sides_agree():
    records = [record(SHELLED, id="a"), record(BOMBED)]
    assert rolecall.score(records, records)["arg_c"]["f1"] == 1


def test_a_gold_document_without_a_prediction_counts_as_missed_and_is_reported(caplog):
    scores = rolecall.score([record(SHELLED, id="a"), record(BOMBED, id="b")], [record(BOMBED, id="b")])
    assert counts(scores["arg_c"]) == (1, 1, 2)
    assert "No prediction for 1 of 2 gold documents" in caplog.text


@pytest.mark.parametrize(
    ("gold", "predictions", "message"),
    [
        ([record(id="a")], [record(id="z")], 'prediction 1 (id "z"): no gold document has this id'),
        ([record(id="a")], [record(id="a")] * 2, 'prediction 2 (id "a") has the same id as prediction 1'),
        ([record(id="a")] * 2, [record(id="a")], "has the same id as gold document 1"),
        ([record(id="a")], [record(id="a", text="Rebels left.")], "differs from the gold's from character 7"),
        ([record()], [record(text=TEXT + "\n")], "differs from the gold's from character 65"),
        ([record()], [record(), record()], "More predictions (2) than gold documents (1)"),
        ([record(id="a"), record(id="b")], [record(id="b"), record()], "prediction 2 has no id"),
        ([record()], [record({**SHELLED, "trigger": {"start": 0, "end": 3, "text": "Oslo"}})], "prediction 1"),
        (record(), [record()], "Expected a list of gold documents, but got a dict"),
        ([record()], "predictions.jsonl", "Expected a list of predictions, but got a str"),
    ],
)
def test_input_that_cannot_be_matched_is_an_error(gold, predictions, message):
    with pytest.raises(RolecallError, match=re.escape(message)):
        rolecall.score(gold, predictions)


def test_an_unknown_match_is_an_error():
    with pytest.raises(RolecallError, match='"offsets" or "text"'):
        rolecall.score([], [], match="head")


def test_dataset_rows_score_like_records():
    from datasets import Dataset

    records = [record(SHELLED, id="a", sentences=[[0, 38]]), record(BOMBED, id="b")]
    assert counts(rolecall.score(Dataset.from_list(records), records)["arg_c"]) == (2, 2, 2)


argument_sets = st.frozensets(st.sampled_from(["A=Oslo", "B=Oslo", "A=Bergen", "B=Rebels", "A=police", "A=police#1"]))
events = st.builds(
    lambda trigger, arguments, type: event(trigger, *sorted(arguments), type=type),
    st.sampled_from(["shelled", "fought"]),
    argument_sets,
    st.sampled_from(["Attack", "Damage"]),
)


@quick
@given(st.lists(argument_sets, max_size=5), st.lists(argument_sets, max_size=5))
def test_events_on_one_trigger_get_the_best_of_all_pairings(gold, predicted):
    padded = predicted + [frozenset()] * (len(gold) - len(predicted))
    best = max(sum(len(a & b) for a, b in zip(gold, order, strict=False)) for order in permutations(padded))
    scores = score_events(*([event("shelled", *each) for each in side] for side in (gold, predicted)))
    assert counts(scores["arg_c"]) == (best, sum(map(len, predicted)), sum(map(len, gold)))


@quick
@given(st.lists(events, max_size=6), st.lists(events, max_size=6), st.sampled_from(["offsets", "text"]), st.data())
def test_the_order_of_events_changes_only_the_in_order_keys(gold, predicted, match, data):
    scores = score_events(gold, predicted, match=match)
    shuffled = score_events(data.draw(st.permutations(gold)), data.draw(st.permutations(predicted)), match=match)
    assert all(shuffled[key] == values for key, values in scores.items() if not key.endswith("in_order"))


def by_label(values, by):
    return {label: counts(each) for label, each in values[f"by_{by}"].items()}


def invalid(kind, type=None, role=None, sentence=(0, 38)):
    return {"kind": kind, "type": type, "role": role, "text": "Olso", "sentence": list(sentence)}


def test_a_wrong_type_costs_its_own_precision_and_the_right_ones_recall():
    scores = score_events([SHELLED, BOMBED], [SHELLED, event("bombed", "Target=Bergen", type="Visit")], by="type")
    for key in "trg_c", "evt_c", "arg_i", "arg_c":
        assert by_label(scores[key], "type") == {"Attack": (1, 1, 2), "Visit": (0, 1, 0)}
    assert "by_type" not in scores["trg_i"]


def test_roles_are_credited_by_the_pairing_that_gives_the_total():
    gold = [event("shelled", "A=Oslo", "A=Bergen"), event("shelled", "B=Rebels")]
    scores = score_events(gold, [event("shelled", "A=Oslo", "A=Bergen", "B=Rebels")], by="role")
    assert by_label(scores["arg_c"], "role") == {"A": (2, 2, 2), "B": (0, 1, 1)}
    assert [key for key, values in scores.items() if "by_role" in values] == ["arg_c", "arg_c_unattached"]


def test_invalid_generations_count_under_their_label_or_under_invalid():
    entries = [invalid("argument", "Attack", "Target"), invalid("role", "Attack"), invalid("orphan", role="Target")]
    sides = [record(SHELLED)], [record(SHELLED, invalid=entries)]
    for by, label in ("type", "Attack"), ("role", "Target"):
        assert by_label(rolecall.score(*sides, by=by)["arg_c"], by) == {label: (1, 3, 1), "(invalid)": (0, 1, 0)}


def test_an_unknown_label_to_score_by_is_an_error():
    with pytest.raises(RolecallError, match='"type", "role" or "attribute"'):
        rolecall.score([], [], by="trigger")


invalid_entries = st.builds(
    invalid,
    st.sampled_from(["type", "trigger", "role", "argument", "orphan", "unfinished", "malformed"]),
    st.sampled_from([None, "Attack"]),
    st.sampled_from([None, "A"]),
)


@quick
@given(
    st.lists(events, max_size=5),
    st.lists(events, max_size=5),
    st.lists(invalid_entries, max_size=4),
    st.sampled_from(["offsets", "text"]),
    st.sampled_from(["type", "role"]),
)
def test_counts_by_label_add_up_to_the_totals_in_any_order_of_events(gold, predicted, entries, match, by):
    sides = [record(*gold)], [record(*predicted, invalid=entries)]
    totals, scores = rolecall.score(*sides, match=match), rolecall.score(*sides, match=match, by=by)
    for key in totals:
        if key.startswith("arg_c") or (by == "type" and key != "trg_i"):
            rows = by_label(scores[key], by).values()
            assert tuple(sum(row[column] for row in rows) for column in range(3)) == counts(totals[key])
    backwards = rolecall.score([record(*gold[::-1])], [record(*predicted[::-1], invalid=entries)], match=match, by=by)
    assert backwards["arg_c"] == scores["arg_c"]


PARTIAL = {"meta": {"partial_triggers": True}}


@pytest.mark.parametrize("match", ["offsets", "text"])
def test_partly_labelled_gold_scores_only_arguments_and_only_on_its_triggers(match, caplog):
    scores = rolecall.score([record(SHELLED, **PARTIAL)], [record(SHELLED, BOMBED)], match=match)
    keys = ["arg_i", "arg_c", "arg_i_unattached", "arg_c_unattached"]
    assert {key: counts(values) for key, values in scores.items()} == dict.fromkeys(keys, (1, 1, 1))
    assert "trg_i, trg_c and evt_c are left out" in caplog.text


def test_a_wrong_type_on_a_labelled_trigger_and_an_extra_event_in_complete_gold_still_count():
    gold = [record(SHELLED, **PARTIAL), record(SHELLED)]
    predictions = [record(event("shelled", "Target=Oslo", type="Visit"), BOMBED), record(SHELLED, BOMBED)]
    assert counts(rolecall.score(gold, predictions)["arg_c"]) == (1, 3, 2)


def test_partly_labelled_gold_judges_what_has_no_trigger_by_its_type_and_sentence():
    sentences = [0, 38], [39, len(TEXT)]
    predicted = [{**event(None, "Target=Oslo", "Place=Oslo"), "sentence": sentences[0]}]
    predicted += [{**event(None, "Target=police"), "sentence": sentences[1]}]
    entries = [invalid("argument", "Attack", "Target", sentence) for sentence in sentences] + [invalid("orphan")]
    scores = rolecall.score([record(SHELLED, **PARTIAL)], [record(*predicted, invalid=entries)])
    assert counts(scores["arg_c_unattached"]) == (1, 3, 1)


def marked(event, *attributes):
    return event | {"attributes": list(attributes)}


@pytest.mark.parametrize("match", ["offsets", "text"])
def test_an_attribute_needs_the_right_trigger_type_and_name_in_any_letter_case(match):
    gold = [marked(SHELLED, "Negation", "Speculation"), marked(BOMBED, "Negation")]
    predicted = [marked(SHELLED, "NEGATION"), marked(event("bombed", type="Visit"), "Negation"), marked(BOMBED, "Past")]
    scores = score_events(gold, predicted, match=match, by="attribute")
    expected = {"Negation": (1, 2, 2), "Speculation": (0, 0, 1), "Past": (0, 1, 0)}
    assert (counts(scores["attr_c"]), by_label(scores["attr_c"], "attribute")) == ((1, 3, 3), expected)
    by_type = score_events(gold, predicted, match=match, by="type")["attr_c"]
    assert by_label(by_type, "type") == {"Attack": (1, 2, 3), "Visit": (0, 1, 0)}


def test_attr_c_is_present_when_either_side_has_an_attribute(caplog):
    denied = marked(SHELLED, "Negation")
    assert counts(score_events([denied, denied], [SHELLED])["attr_c"]) == (0, 0, 1)
    assert counts(score_events([SHELLED], [denied])["attr_c"]) == (0, 1, 0)
    assert "attr_c" not in score_events([marked(SHELLED)], [SHELLED], by="attribute")
    assert "No event has an attribute" in caplog.text


def test_without_triggers_an_attribute_matches_by_type_and_sentence_once_per_event():
    first, second = (marked(event(None), "Negation") | {"sentence": place} for place in ([0, 38], [39, 65]))
    gold = [marked(SHELLED, "Negation"), marked(BOMBED, "Negation")]
    assert counts(score_events(gold, [first, first, first, second])["attr_c"]) == (2, 4, 2)


def test_a_least_score_drops_predicted_events_and_arguments_and_no_gold(caplog):
    unsure = SHELLED | {"score": 0.5, "arguments": [SHELLED["arguments"][0] | {"score": 0.4}]}
    events = [unsure, BOMBED | {"score": 0.4}]
    scores = score_events(events, events, min_score=0.5)
    assert (counts(scores["trg_c"]), counts(scores["arg_c"]), caplog.text) == ((1, 1, 2), (0, 0, 2), "")
    assert score_events([SHELLED], [SHELLED], min_score=0.5)["arg_c"]["f1"] == 1
    assert "No event or argument has a score" in caplog.text


@pytest.mark.parametrize("least", [85, -1, float("nan"), "0.5"])
def test_a_least_score_outside_zero_to_one_is_an_error(least):
    with pytest.raises(RolecallError, match="from 0 to 1"):
        rolecall.score([], [], min_score=least)
