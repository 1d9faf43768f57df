from collections import Counter, defaultdict

import cases
import pytest
import tiny
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling_rose import RosePipeline
from rolecall import RolecallError, RoseConfig, RoseForMultiEventArgExtraction, RoseProcessor

SCHEMA = [
    {"type": "Hire", "roles": [{"role": "Employer", "slots": 1}, {"role": "Person", "slots": 2}]},
    {"type": "Fire", "roles": [{"role": "Person", "slots": 1}]},
]
TOKENIZERS = {kind: tiny.tokenizer(kind) for kind in ("roberta", "bert", "xlm-roberta")}
AWKWARD = [
    "Acme",
    "hired",
    " ",
    "  ",
    ". ",
    "\r\n",
    "\u200b",
    "å",
    "a\u030a",
    "🚨",
    "</s>",
    "[SEP]",
    "«",
    "-",
    "\0",
    "x" * 70,
    "東京",
    "ﬁ",
]


def processor(kind="roberta", schema=SCHEMA, **fields):
    words = TOKENIZERS[kind]
    shape = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}
    return RoseProcessor(
        words, RoseConfig(schema=schema, vocab_size=len(words), pad_token_id=words.pad_token_id, **shape, **fields)
    )


def random_pipeline(*args, **fields):
    made = processor(*args, **fields)
    torch.manual_seed(0)
    return RosePipeline(RoseForMultiEventArgExtraction(made.config), processor=made)


def shown(made, row):
    """Spell a row, with each marker and slot as its number in the prompt embeddings."""
    tokens = made.tokenizer.convert_ids_to_tokens(row["input_ids"])
    return " ".join(
        f"#{added}" if added else token.strip("Ġ") for token, added in zip(tokens, row["prompt_ids"], strict=True)
    )


def test_a_tied_prompt_takes_its_triggers_position_and_ranks_its_slots_and_events():
    made = processor(trigger_head=False)
    (row,) = made.training_rows([tiny.record("Acme hired Bo.", cases.HIRE, ("Fire", "hired", ("Person", "Bo")))])
    assert shown(made, row) == "<s> Acme #1 hired #2 Bo . </s> fire #6 hire #5 #6 #6"
    assert row["position_ids"] == [0, 1, 2, 3, 4, 5, 6, 7, 3, 3, 3, 3, 3, 3]
    assert row["slot_ranks"][8:] == [0, 1, 0, 1, 1, 2]
    assert row["event_ranks"][8:] == [1, 1, 2, 2, 2, 2]
    assert row["labels"].tolist() == [[3, 3], [1, 1], [3, 3], [0, 0]]


def test_the_papers_input_has_numbered_markers_and_ordinary_positions():
    made = processor(trigger_head=False, tie_prompts=False, max_events_per_pass=2)
    (row,) = made.training_rows([tiny.record("Acme hired Bo laid off", ("Fire", "laid off"), ("Hire", "hired"))])
    assert shown(made, row) == "<s> Acme #1 hired #2 Bo #5 laid off #6 </s> #3 hire #4 #9 #10 #10 #7 fire #8 #10"
    assert row["position_ids"] == list(range(21))


def test_a_written_prompt_keeps_its_word_order():
    made = processor(schema=[SCHEMA[0] | {"prompt": "{Person} was hired in {Employer}"}], trigger_head=False)
    (row,) = made.training_rows([cases.CASES["plain"]])
    assert shown(made, row).endswith("</s> #3 hire #4 #6 #6 was hired in #5")
    assert row["position_ids"] == list(range(17))
    assert row["labels"].tolist() == [[3, 3], [0, 0], [1, 1]]


def test_a_written_prompt_must_name_each_role():
    with pytest.raises(RolecallError, match=r"prompt of Hire.*\{Employer\} \{Person\}"):
        processor(schema=[SCHEMA[0] | {"prompt": "{Persn} was hired"}])


def test_events_on_one_trigger_are_sorted_by_their_arguments_in_training_only():
    item = tiny.record(
        "Acme hired Bo and Cy.", ("Fire", "hired", ("Person", "Cy")), ("Fire", "hired", ("Person", "Bo"))
    )
    for sort, labels in (True, [[3, 3], [5, 5]]), (False, [[5, 5], [3, 3]]):
        (row,) = processor(trigger_head=False, sort_shared_triggers=sort).training_rows([item])
        assert row["labels"].tolist() == labels
    pipeline = random_pipeline()
    swapped = item | {"events": item["events"][::-1]}
    assert pipeline(item, given_triggers=True) == pipeline(swapped, given_triggers=True)


def test_gold_out_of_reach_is_counted_by_its_cause():
    people = [("Person", name) for name in ("Bo", "Cy", "Di")]
    records = [
        tiny.record("Acme hired Bo and Cy and Di.", ("Hire", "hired", *people)),
        tiny.record("It was Acme. It hired Bo.", cases.HIRE),
        tiny.record("Acme and Zeta hired Bob.", ("Hire", "hired", ("Employer", "Acme and Zeta"), ("Person", "Bo"))),
    ]
    reach = defaultdict(Counter)
    processor(max_span_words=2).training_rows(records, reach)
    causes = ["beyond the role's slots", "outside the window", "too long", "cutting a word"]
    assert reach == {"arguments": {"reached": 3} | dict.fromkeys(causes, 1), "events, from raw text,": {"reached": 3}}


def test_a_window_of_many_words_holds_the_events_of_several_sentences():
    item = cases.hirings(6)
    assert len(processor(trigger_head=False).training_rows([item])) == 6
    assert len(processor(trigger_head=False, window_words=12).training_rows([item])) == 2
    assert len(processor(trigger_head=False, window_words=250, max_events_per_pass=1).training_rows([item])) == 6


@pytest.mark.parametrize("kind", TOKENIZERS)
def test_no_text_can_pass_for_a_control_token_or_a_marker(kind):
    made = processor(kind)
    (row,) = made.training_rows([{"text": "a <s> </s> <pad> <mask> [CLS] [SEP] [PAD] [MASK] <t0> b"}])
    control = set(made.tokenizer.all_special_ids) - {made.tokenizer.unk_token_id}
    assert control.isdisjoint(row["input_ids"][1:-1])
    assert not any(row["prompt_ids"])


@pytest.mark.parametrize("kind", TOKENIZERS)
@pytest.mark.parametrize(
    "fields", [{}, {"whole_words": False, "tie_prompts": False, "window_words": 20}], ids=["default", "other"]
)
@settings(max_examples=30, derandomize=True, deadline=None)
@given(text=st.lists(st.sampled_from(AWKWARD), max_size=60).map("".join), data=st.data())
def test_any_text_is_read_whole_and_every_span_is_its_slice(kind, fields, text, data):
    pipeline = random_pipeline(
        kind, max_length=48, context_sentences=1, trigger_threshold=0, max_trigger_words=1, **fields
    )
    found = pipeline(text)
    tiny.assert_spans_are_slices(found)
    # At threshold 0 every word that the model reads is a trigger.
    read = {at for event in found["events"] for at in range(event["trigger"]["start"], event["trigger"]["end"])}
    assert read >= {at for at, letter in enumerate(text) if letter.isalnum()}
    if visible := [at for at, letter in enumerate(text) if not letter.isspace()]:
        ends = data.draw(st.lists(st.lists(st.sampled_from(visible), min_size=2, max_size=2), max_size=8))
        events = [{"type": "Hire", "trigger": {"start": min(pair), "end": max(pair) + 1}} for pair in ends]
        filled = pipeline({"text": text, "events": events}, given_triggers=True)
        tiny.assert_spans_are_slices(filled)
        assert [event["trigger"]["start"] for event in filled["events"]] == [min(pair) for pair in ends]
        assert all(len(row["input_ids"]) <= 48 for row in pipeline.processor.training_rows([filled]))


@pytest.mark.parametrize("tie_prompts", [True, False])
def test_each_of_200_types_in_one_sentence_gets_its_own_slots(tie_prompts):
    schema = [{"type": f"T{n}", "roles": [{"role": f"R{n}", "slots": 1}]} for n in range(200)]
    item = tiny.record("Bo " * 200, *((f"T{n}", ("Bo", n), (f"R{n}", ("Bo", n))) for n in range(200)))
    pipeline = random_pipeline(schema=schema, tie_prompts=tie_prompts)
    rows = [row for row in pipeline.processor.training_rows([item]) if row["slot_positions"][0]]
    assert [label for row in rows for label in row["labels"][:, 0]] == list(range(1, 201))
    assert max(len(row["input_ids"]) for row in rows) <= 512
    found = pipeline(item, given_triggers=True)
    assert [event[:2] for event in tiny.spans(found)] == [event[:2] for event in tiny.spans(item)]
    assert all(
        argument["role"] == f"R{n}" for n, event in enumerate(found["events"]) for argument in event["arguments"]
    )


def test_predictions_snap_to_a_records_own_words():
    item = {"text": "New York-based Acme", "words": [[0, 14], [15, 19]], "sentences": [[0, 19]]}
    found = random_pipeline(trigger_threshold=0, max_trigger_words=1)(item)
    assert {event["trigger"]["text"] for event in found["events"]} == {"New York-based", "Acme"}
    assert {key: found[key] for key in item} == item
