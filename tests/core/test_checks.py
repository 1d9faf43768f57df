import copy
import datetime
import json
import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rolecall_core.checks import check_input, check_record
from rolecall_core.errors import RolecallError

TEXT = "Police arrested Ann Lee in Oslo."
TRIGGER = {"start": 7, "end": 15, "text": "arrested"}
PERSON = {"role": "Person", "start": 16, "end": 23, "text": "Ann Lee"}
EVENT = {"type": "Arrest", "trigger": TRIGGER, "arguments": [PERSON]}

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


def with_event(text=TEXT, **fields):
    return {"text": text, "events": [{"type": "Arrest", "trigger": TRIGGER, **fields}]}


def refusal(raw):
    with pytest.raises(RolecallError) as caught:
        check_record(raw, "train.jsonl, line 41")
    return str(caught.value)


def test_complete_record_comes_back_equal_and_shares_nothing_with_its_input():
    raw = {
        "id": "d1",
        "text": TEXT,
        "meta": {"tags": ["crime"]},
        "sentences": [[0, 32]],
        "words": [[0, 6], [7, 15]],
        "events": [{**EVENT, "score": 0.5, "attributes": ["Negation"], "arguments": [{**PERSON, "score": 1.0}]}],
    }
    before = copy.deepcopy(raw)
    record = check_record(raw, "here")
    assert record == before
    [event] = record["events"]
    for part in (record["meta"]["tags"], record["words"][0], event["trigger"], event["attributes"]):
        part.clear()
    event["arguments"][0].clear()
    assert raw == before


@pytest.mark.parametrize(
    "event",
    [
        {"type": "Arrest", "trigger": "arrested", "arguments": [{"role": "Person", "text": "Ann Lee"}]},
        {"type": "Arrest", "trigger": {"start": 7, "end": 15}, "arguments": [{**PERSON, "text": None}]},
        {
            "Type": "Arrest ",
            "TRIGGER": {"Start": 7.0, "End": "15"},
            "Arguments": [{"Role": "Person", "Text": "Ann Lee"}],
        },
        {**EVENT, "score": None, "attributes": None, "sentence": None},
    ],
)
def test_short_forms_give_the_complete_event(event):
    assert check_record({"ID": 7, "Text": TEXT, "Events": [event]}, "here") == {
        "id": "7",
        "text": TEXT,
        "events": [EVENT],
    }


def test_score_may_be_written_as_a_string():
    assert check_record(with_event(score="0.5"), "here")["events"][0]["score"] == 0.5


def test_absent_events_and_arguments_are_empty():
    assert check_record({"text": "", "events": None, "words": None}, "here") == {"text": "", "events": []}
    assert check_record(with_event(id="E1"), "here")["events"][0]["arguments"] == []


def test_event_without_a_trigger_is_placed_by_its_sentence():
    [event] = check_record(with_event(trigger=None, sentence=[0, 32]), "here")["events"]
    assert event == {"type": "Arrest", "trigger": None, "arguments": [], "sentence": [0, 32]}


def test_wrong_offsets_get_the_place_the_cause_and_the_right_offsets():
    raw = {"id": "d7", **with_event(arguments=[{"role": "Place", "start": 28, "end": 32, "text": "Oslo"}])}
    assert refusal(raw) == (
        'train.jsonl, line 41 (id "d7"), event 1: argument "Oslo" is given as 28-32, but the text there is "slo.".\n'
        '"Oslo" occurs at 27-31. Offsets count characters from 0, and the end is exclusive.'
    )


@pytest.mark.parametrize(
    ("text", "quote", "start"),
    [("Anna met Ann.", "Ann", 9), ("🚨 Blåbær AS kjøpte Sørlie.", "kjøpte", 12), ("Oslo-based", "Oslo", 0)],
)
def test_text_alone_is_found_as_whole_words(text, quote, start):
    [event] = check_record(with_event(text, trigger=quote), "here")["events"]
    assert event["trigger"] == {"start": start, "end": start + len(quote), "text": quote}


@pytest.mark.parametrize(
    ("before", "written", "after", "quote"),
    [
        ("Acme ", "ﬁred", " Bo.", "fired"),
        ("Acme ", "fired", " Bo.", "ﬁred"),
        ("Police ", "arres\xadted", " Bo.", "arrested"),
        ("The ", "cafe\u0301", " shut.", "café"),
        ("Acme ", "ac-\nquired", " Zeta.", "acquired"),
        ("Acme ", "post-\r\nponed", " it.", "postponed"),
        ("They ", "co-\noperate", " now.", "co-operate"),
        ("> Acme hired ", "Bo\n> Lund", ".", "Bo Lund"),
        ("Acme hired ", "Bo **Lund", "**.", "Bo Lund"),
        ("Acme hired ", "Bo&nbsp;Lund", ".", "Bo Lund"),
        ("Acme hired ", "Bo Lund", ".", "Bo\r\n  Lund"),
        ("It needs ", "> 5\xa0mg", ".", "> 5 mg"),
        ('<a title="hired">Acme</a> ', "hired", " Bo.", "hired"),
        ("[Acme](news/hired.html) ", "hired", " Bo.", "hired"),
        ("Acme ", "hired", " Bo (https://news.example/acme-hired-bo).", "hired"),
        ("北方公司", "收购", "了南山书店。", "收购"),
        ("บริษัทเหนือ", "ซื้อ", "ร้านใต้", "ซื้อ"),
    ],
)
@pytest.mark.parametrize("has_offsets", [False, True])
def test_label_is_found_as_the_text_is_read(before, written, after, quote, has_offsets):
    offsets = {"start": len(before), "end": len(before + written)}
    trigger = {"text": quote, **offsets} if has_offsets else quote
    [event] = check_record(with_event(before + written + after, trigger=trigger), "here")["events"]
    assert event["trigger"] == {**offsets, "text": written}


@pytest.mark.parametrize(
    ("text", "quote", "start"),
    [("Acme ﬁred Bo, and Zeta fired Cy.", "fired", 23), ("北京市，北京。", "北京", 4), ('<a title="Bo">', "Bo", 10)],
)
def test_single_place_with_the_very_spelling_wins(text, quote, start):
    assert check_record(with_event(text, trigger=quote), "here")["events"][0]["trigger"]["start"] == start


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ("Acme hired Bo.", "a record must be an object"),
        ({"body": "Hi."}, 'no "text", only "body"'),
        ({"text": ["Hi", "."]}, '"text" must be a string'),
        ({"text": "Hi.", "Text": "Bye."}, '"text" twice'),
        ({"text": "Hi \ud83d"}, "lone surrogate"),
        ({"text": "Hi.", "note": "\ud83d"}, "lone surrogate"),
        ({"text": "Hi.", "id": True}, '"id"'),
        ({"text": "Hi.", "meta": "news"}, '"meta" must be an object'),
        ({"text": "Hi.", "meta": {"year": 1}, "year": 2}, '"year" has one value'),
        ({"text": TEXT, "events": EVENT}, '"events" must be a list'),
        ({"text": TEXT, "sentences": [[0, 33]]}, "the text has 32 characters"),
        ({"text": TEXT, "sentences": [TEXT]}, "must be [start, end]"),
        ({"text": TEXT, "words": [[0, 6], [5, 9]]}, "5-9 after 0-6"),
        ({"text": TEXT, "words": [[7, 15], [0, 6]]}, "0-6 after 7-15"),
        (with_event("Acme hired Bo, and Zeta hired Cy.", trigger="hired"), "2 times, at 5-10, 24-29"),
        (with_event(trigger="arrest"), "only inside longer words, at 7-13"),
        (with_event("cafe\u0301 shut", trigger="cafe"), "only inside longer words"),
        (with_event(trigger="Arrested"), "does not occur"),
        (with_event("Acme laid\xa0off Bo.", trigger={"start": 5, "end": 13, "text": "laid"}), r'"laid\u00a0off"'),
        (with_event("Acme ﬁred Bo. Zeta <b>ﬁred</b> Cy.", trigger="fired"), "2 times, at 5-9, 22-26"),
        (with_event("They live apart.", trigger="a part"), "does not occur"),
        (with_event("It fell by 5.", trigger="-5"), "does not occur"),
        (with_event("Acme hired Bo.", trigger="<b>"), "does not occur"),
        (with_event("他来了，她也来了。", trigger="来"), "2 times, at 1-2, 6-7"),
        (with_event(score="n/a"), "from 0 to 1"),
        (with_event(trigger=" "), "empty or blank"),
        (with_event(trigger={"start": 6, "end": 7}), "empty or blank"),
        (with_event(trigger={"start": 7, "end": 7}), "empty or blank"),
        (with_event(trigger={"start": -5, "end": 31, "text": "Oslo"}), "occurs at 27-31"),
        (with_event(trigger={"start": 27, "end": 99, "text": "Oslo."}), "32 characters"),
        (with_event(trigger={"start": 15, "end": 7}), "end must come after its start"),
        (with_event(trigger={"start": 7.5, "end": 15}), "whole number"),
        (with_event(trigger={"start": False, "end": 6}), "whole number"),
        (with_event(trigger={"begin": 7, "end": 15}), 'no "start"'),
        (with_event(trigger=None), 'no "trigger"'),
        (with_event(type=" "), '"type" is missing or blank'),
        (with_event(arguments=[{"text": "Oslo"}]), '"role"'),
        (with_event(score=1.5), "from 0 to 1"),
        (with_event(arguments=[{**PERSON, "score": float("nan")}]), "from 0 to 1"),
        (with_event(attributes="Negation"), '"attributes" must be a list'),
    ],
)
def test_faulty_record_is_refused_with_its_cause(raw, cause):
    message = refusal(raw)
    assert message.startswith("train.jsonl, line 41")
    assert cause in message
    message.encode("utf-8")


@pytest.mark.parametrize("key", ["event", "evnets", "event_mentions", "golden-event-mentions", "hendelser"])
@pytest.mark.parametrize("events", [None, []])
def test_events_under_another_key_are_not_taken_for_no_events(key, events):
    assert f'"{key}"' in refusal({"text": TEXT, "events": events, key: [EVENT]})


@pytest.mark.parametrize("fields", [{"event": "Arrest"}, {"trigger": "arrested"}, {"label": [[7, 15, "Arrest"]]}])
def test_labels_in_another_shape_are_not_taken_for_no_events(fields):
    assert "would not be read as labels" in refusal({"text": TEXT, **fields})


@pytest.mark.parametrize("fields", [{"args": [PERSON]}, {"Person": "Ann Lee"}, {"arguments": [], "args": [PERSON]}])
def test_arguments_under_another_key_are_not_taken_for_no_arguments(fields):
    assert "would not be read" in refusal(with_event(**fields))


def test_other_keys_move_into_meta_as_plain_json():
    raw = {
        "text": TEXT,
        "meta": '{"source": "wire"}',
        "event_date": datetime.date(2024, 5, 17),
        "Authors": [{"name": "Bo"}],
        "rank": float("nan"),
    }
    expected = {"source": "wire", "event_date": "2024-05-17", "Authors": [{"name": "Bo"}], "rank": None}
    assert check_record(raw, "here")["meta"] == expected


def test_empty_list_of_sentences_does_not_hide_the_text():
    assert "sentences" not in check_record({"text": TEXT, "sentences": []}, "here")


def test_limits_are_refused_before_any_event_is_read():
    assert "5,000,000 characters" in refusal({"text": "a" * 5_000_001, "events": [None]})
    assert "limit of 50,000" in refusal({"text": TEXT, "events": [None] * 50_001})
    assert len(check_record({"text": "a" * 5_000_000}, "here")["text"]) == 5_000_000


def test_spans_given_by_text_do_not_each_search_the_document():
    def seconds(count):
        quotes = [f"the case{number}" for number in range(count)]
        raw = {"text": " and ".join(quotes), "events": [{"type": "Case", "trigger": quote} for quote in quotes]}
        began = time.process_time()
        check_record(raw, "here")
        return time.process_time() - began

    assert seconds(20_000) < 40 * seconds(2_000)  # A search for each would take 100 times as long.


def test_input_may_be_a_string_and_its_events_go_unchecked():
    assert check_input(TEXT, "here", keep_events=False) == {"text": TEXT, "events": []}
    assert check_input({"text": TEXT, "events": "junk"}, "here", keep_events=False) == {"text": TEXT, "events": []}


def test_given_events_keep_their_triggers_and_lose_their_arguments_unchecked():
    record = check_input(with_event(trigger="arrested", arguments="junk"), "here", keep_events=True)
    assert record["events"] == [{"type": "Arrest", "trigger": TRIGGER, "arguments": []}]
    with pytest.raises(RolecallError, match='no "trigger"'):
        check_input(with_event(trigger=None, sentence=[0, 32]), "here", keep_events=True)


@seeded
@given(st.text("aø🚨 \r\n\u0301", max_size=12), st.integers(-2, 14), st.integers(-2, 14))
def test_offsets_are_accepted_exactly_when_they_cover_visible_text(text, start, end):
    raw = with_event(text, trigger={"start": start, "end": end})
    if 0 <= start < end <= len(text) and text[start:end].strip():
        assert check_record(raw, "here")["events"][0]["trigger"]["text"] == text[start:end]
    else:
        refusal(raw)


@seeded
@given(*(st.lists(st.sampled_from(["a", "ab", "b"]), min_size=1, max_size=size).map(" ".join) for size in (8, 2)))
def test_text_alone_agrees_with_a_search_between_word_boundaries(text, quote):
    starts = [match.start() for match in re.finditer(rf"\b(?={quote}\b)", text)]
    raw = with_event(text, trigger=quote)
    if len(starts) == 1:
        assert check_record(raw, "here")["events"][0]["trigger"]["start"] == starts[0]
    else:
        assert all(f"{start}-{start + len(quote)}" in refusal(raw) for start in starts)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 40) | st.floats() | st.sampled_from(["", "Oslo", "7", "{}"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "start", "role"]), inner),
    max_leaves=4,
)


@settings(seeded, max_examples=300)
@given(st.data(), json_values)
def test_any_value_anywhere_gives_a_stable_record_or_a_refusal(data, value):
    event = {**EVENT, "score": 1, "attributes": [], "sentence": [0, 32]}
    raw = copy.deepcopy({"id": "d", "text": TEXT, "meta": {}, "words": [[0, 6]], "events": [event], "other": 1})
    [event] = raw["events"]
    part = data.draw(st.sampled_from([raw, event, event["trigger"], event["arguments"][0]]))
    part[data.draw(st.sampled_from(sorted(part)))] = value
    try:
        record = check_record(raw, "here")
    except RolecallError:
        return
    assert check_record(json.loads(json.dumps(record, allow_nan=False)), "here") == record
