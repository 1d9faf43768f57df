"""The hard inputs, through a tiny model that has learnt them by heart."""

import copy
import itertools

import cases
import pytest
import tiny
import torch

import rolecall
from rolecall import RolecallError


@pytest.fixture(params=["rose", "noreventgen"])
def pipeline(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("gold", cases.CASES.values(), ids=cases.CASES)
def test_a_hard_case_is_learnt_and_comes_back_with_exact_offsets(pipeline, gold):
    found = pipeline(gold["text"])
    assert found["text"] == gold["text"]
    assert tiny.spans(found) == tiny.spans(gold)
    tiny.assert_spans_are_slices(found)
    assert all(0 < item["score"] <= 1 for event in found["events"] for item in [event, *event["arguments"]])


def test_int8_finds_the_same_spans_with_other_scores_and_leaves_fp32_as_it_was(pipeline):
    texts = ["Acme hired Bo, and Zeta hired Cy.", "Acme laid off Cy.", "Oslo hired Acme, and shelled Bo."]
    exact, coarse = (pipeline(texts, precision=precision, calibrated=False) for precision in ("fp32", "int8"))
    assert [*map(tiny.spans, coarse[:2])] == [*map(tiny.spans, exact[:2])]
    scores = [
        [item["score"] for one in found for event in one["events"] for item in (event, *event["arguments"])]
        for found in (coarse, exact)
    ]
    assert scores[0] != pytest.approx(scores[1], abs=2e-6)  # more than the engine differs by in fp32
    assert exact == pipeline(texts, calibrated=False)


def test_offsets_count_characters(pipeline):
    twice, emoji = pipeline(["Acme hired Bo, and Zeta hired Cy.", "🚨 Blåbær AS kjøpte Sørlie."])
    assert [event[1] for event in tiny.spans(twice) + tiny.spans(emoji)] == [(5, 10), (24, 29), (12, 18)]


def test_blank_texts_give_records_without_events(pipeline):
    found = pipeline(["", "  ", "Acme hired Bo."])
    assert found[:2] == [{"text": "", "events": []}, {"text": "  ", "events": []}]
    assert len(found[2]["events"]) == 1
    assert pipeline([]) == []


def test_order_and_batch_size_change_nothing(pipeline):
    texts = ["After long talks, Acme hired Bo.", "Hi.", "Acme hired Bo, and Zeta hired Cy.", "Acme laid off Cy."]
    alone = {text: pipeline(text) for text in texts}
    for order, batch_size in zip(itertools.permutations(texts), itertools.cycle([None, 1, 2, 3, 64])):
        for text, found in zip(order, pipeline(order, batch_size=batch_size), strict=True):
            assert tiny.spans(found) == tiny.spans(alone[text])
            scores = [event["score"] for event in alone[text]["events"]]
            assert [event["score"] for event in found["events"]] == pytest.approx(scores, abs=2e-4)


def test_an_event_after_2000_words_has_offsets_into_the_whole_text(pipeline):
    gold = tiny.record(cases.FILLER * 340 + "Acme hired Bo.", cases.HIRE)
    assert tiny.spans(pipeline(gold["text"])) == tiny.spans(gold)


def test_all_of_a_sentence_of_3000_words_is_read(pipeline):
    text = (cases.RUN_ON * 125 + "Acme hired Bo ") * 4
    gold = tiny.record(text, *(("Hire", ("hired", n)) for n in range(4)))
    assert [event[:2] for event in tiny.spans(pipeline(text))] == [event[:2] for event in tiny.spans(gold)]


def test_60_events_in_a_paragraph_all_come_back(pipeline):
    gold = cases.hirings(60)
    assert tiny.spans(pipeline(gold["text"])) == tiny.spans(gold)


def test_a_records_fields_pass_through_and_its_events_are_ignored(pipeline):
    item = tiny.record("Acme hired Bo.", ("Fire", "Acme"), id="007", meta={"tags": ["jobs"]})
    before = copy.deepcopy(item)
    found = pipeline(item)
    assert (found["id"], found["meta"], tiny.spans(found)) == (
        "007",
        {"tags": ["jobs"]},
        tiny.spans(cases.CASES["plain"]),
    )
    assert item == before


def test_a_dataset_goes_in_as_it_is(pipeline, cases_folder):
    gold = rolecall.load_dataset(cases_folder)["validation"].select(range(len(cases.CASES)))
    assert rolecall.score(gold, pipeline(gold))["arg_c"]["f1"] == 1


def test_a_stream_yields_before_its_input_ends(pipeline):
    endless = itertools.repeat("Acme hired Bo." + " " * 50_000)
    assert len(next(pipeline.stream(endless))["events"]) == 1


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        (["Hi.", None], {}, "input 2"),
        ({"body": "Hi."}, {}, 'no "text"'),
        ("Hi.", {"givn_triggers": True}, "has no option givn_triggers"),
        ("Hi.", {"batch_size": 0}, "at least 1"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(pipeline, inputs, options, message):
    with pytest.raises(RolecallError, match=message):
        pipeline(inputs, **options)


def test_batches_fill_across_documents_and_shrink_when_memory_runs_out(rose):
    sizes = []

    def limit(model, args, kwargs):
        sizes.append(len(kwargs["input_ids"]))
        if sizes[-1] > 10:
            raise torch.OutOfMemoryError

    with rose.model.register_forward_pre_hook(limit, with_kwargs=True):
        found = rose(["Acme hired Bo."] * 20 + ["Hi."] * 10)
    # The trigger pass, by length, and then the argument pass for the texts that have a trigger.
    assert sum(size for size in sizes if size <= 10) == 30 + 20
    assert sizes == [28, 14, 7, 7, 7, 7, 2, 20, 10, 10]  # Each pass remembers what fits.
    assert [len(item["events"]) for item in found] == [1] * 20 + [0] * 10


def test_rose_finds_an_argument_two_sentences_away(rose):
    assert tiny.spans(rose(cases.ACROSS_SENTENCES["text"])) == tiny.spans(cases.ACROSS_SENTENCES)


def test_given_triggers_come_back_in_their_order_with_their_own_arguments(rose):
    gold = cases.CASES["one trigger word twice"]
    backwards = gold | {"events": gold["events"][::-1]}
    assert tiny.spans(rose(backwards, given_triggers=True)) == tiny.spans(backwards)


def test_given_events_on_one_trigger_get_different_answers(rose):
    gold = cases.CASES["two events on one trigger"]
    assert tiny.spans(rose(gold, given_triggers=True)) == tiny.spans(gold)


def test_plain_text_cannot_give_triggers(rose):
    with pytest.raises(RolecallError, match="plain text has no triggers"):
        rose("Acme hired Bo.", given_triggers=True)
