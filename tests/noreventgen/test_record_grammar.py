"""NorEventGen's records: writing them, reading them back, constraining them and grounding them."""

import cases
import pytest
import tiny
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import T5Tokenizer

import rolecall
from modeling_noreventgen.constraint import record_rule
from modeling_noreventgen.grounding import add_events
from rolecall import NorEventGenConfig, NorEventGenProcessor
from rolecall_core.schema import derive_schema
from rolecall_core.words import split_words

TOKENIZERS = {kind: tiny.generator_tokenizer(kind) for kind in ("t5", "bart")}
BRACKETS = {"t5": ["<extra_id_0>", "<extra_id_1>"], "bart": ["{", "}"]}
# Labels that start one another, that differ only in case, and that a tokenizer cannot spell.
TYPES = ["Hire", "hire", "Hire.Person", "Hire2", "東", "京"]
ROLES = ["Person", "Person.Place", "Place", "person"]
SCHEMA = [{"type": name, "roles": [{"role": role, "slots": 1} for role in ROLES]} for name in TYPES]
PIECES = ["Acme", "hired", "person", "place", "«Oslo»", "Oslo", "Blåbær", "a-b", "2", ":", "{", "<extra_id_1>", "</s>"]
quick = settings(max_examples=120, derandomize=True, deadline=None)


def processor(kind="t5", schema=SCHEMA, **fields):
    open_id, close_id = TOKENIZERS[kind].convert_tokens_to_ids(BRACKETS[kind])
    return NorEventGenProcessor(
        TOKENIZERS[kind], NorEventGenConfig(schema=schema, open_id=open_id, close_id=close_id, **fields)
    )


def ground(text, generated, **fields):
    """Ground a record that is written with ordinary brackets."""
    made = processor(schema=derive_schema(cases.TRAINING), **fields)
    brackets = {"(": made.grammar.open, ")": made.grammar.close}
    words = generated.replace("(", " ( ").replace(")", " ) ").split()
    ids = [i for word in words for i in ([brackets[word]] if word in brackets else made.tokenizer.encode(word)[:-1])]
    (document,) = made.read([{"text": text, "events": []}])
    add_events([(made.sources(document)[0], ids, [0.5] * len(ids))], made.grammar, made.tokenizer)
    return document.record


def invalid(record):
    return [(entry["kind"], entry["type"], entry["role"], entry["text"]) for entry in record.get("invalid", [])]


@st.composite
def labelled(draw, unique=False):
    pieces = ["Acme", "hired", "person", "place", "Oslo", "Blåbær", "2", ":", "Bo"] if unique else PIECES
    words = draw(st.lists(st.sampled_from(pieces), min_size=1, max_size=9, unique=unique))
    text = " ".join(words)
    edges = st.lists(st.sampled_from(split_words(text)), min_size=2, max_size=2)
    span = edges.map(lambda pair: {"start": min(pair)[0], "end": max(pair)[1]})
    argument = st.builds(lambda at, role: at | {"role": role}, span, st.sampled_from(ROLES))
    event = st.fixed_dictionaries(
        {"type": st.sampled_from(TYPES), "trigger": span, "arguments": st.lists(argument, max_size=3)}
    )
    return {"text": text, "sentences": [[0, len(text)]], "events": draw(st.lists(event, max_size=4))}


def test_the_target_is_the_papers_bracketed_record():
    made = processor(schema=derive_schema(cases.TRAINING))
    rows = made.training_rows([cases.CASES["one trigger word twice"], {"text": "Hi."}])
    written = [
        made.tokenizer.decode(row["labels"]).replace("<extra_id_0>", "(").replace("<extra_id_1>", ")") for row in rows
    ]
    assert written == [
        "(( hire hired( employer Acme)( person Bo))( hire hired( employer Zeta)( person Cy)))</s>",
        "()</s>",
    ]


@pytest.mark.parametrize("kind", TOKENIZERS)
@quick
@given(record=labelled(unique=True))
def test_gold_survives_the_round_trip(kind, record):
    made = processor(kind)
    (gold,), (back,) = made.check_gold([record]), made.round_trip([record])

    def distinct(item):
        return {(name, trigger, frozenset(arguments)) for name, trigger, arguments in tiny.spans(item)}

    assert distinct(back) == distinct(gold)
    assert "invalid" not in back


@pytest.mark.parametrize("kind", TOKENIZERS)
@pytest.mark.parametrize("use_triggers", [True, False])
@quick
@given(record=labelled())
def test_the_constraint_accepts_every_gold_target_token_by_token(kind, use_triggers, record):
    made = processor(kind, use_triggers=use_triggers)
    assert_targets_are_allowed(made, [record])


def test_the_constraint_accepts_every_target_of_a_real_corpus(corpora):
    records = list(rolecall.load_dataset("mlee", corpora / "mlee")["validation"])
    assert_targets_are_allowed(processor(schema=derive_schema(records), max_source_length=128), records)


def assert_targets_are_allowed(made, records):
    for document in made.read(made.check_gold(records)):
        for source, target in made.targets(document):
            rule = record_rule(made.grammar, source)
            allowed = next(rule)
            for token in target[:-1]:
                assert token in allowed
                allowed = rule.send(token)
            assert target[-1] in allowed
            with pytest.raises(StopIteration):
                rule.send(target[-1])


@pytest.mark.parametrize("kind", TOKENIZERS)
@quick
@given(record=labelled(), random=st.randoms(use_true_random=False))
def test_whatever_the_constraint_allows_is_grounded(kind, record, random):
    made = processor(kind)
    (document,) = made.read([record | {"events": []}])
    (source,) = made.sources(document)
    rule, ids = record_rule(made.grammar, source), []
    with pytest.raises(StopIteration):
        allowed = next(rule)
        while True:
            ids.append(random.choice(allowed) if len(ids) < 60 else allowed[0])
            allowed = rule.send(ids[-1])
    add_events([(source, ids, [1.0] * len(ids))], made.grammar, made.tokenizer)
    assert "invalid" not in document.record
    assert bool(document.record["events"]) == (len(ids) > 2)
    tiny.assert_spans_are_slices(document.record)


def test_a_decoder_that_would_loop_is_made_to_finish():
    made = processor()
    (source,) = made.sources(made.read([{"text": "Acme", "events": []}])[0])
    rule = record_rule(made.grammar, source)
    allowed = next(rule)
    with pytest.raises(StopIteration):
        for _ in range(100):
            allowed = rule.send(allowed[-1])  # opens a bracket whenever it may


@pytest.mark.parametrize("use_triggers", [True, False])
@quick
@given(data=st.data())
def test_any_model_output_is_read_without_raising_and_can_be_scored(use_triggers, data):
    made = processor(use_triggers=use_triggers)
    grammar = made.grammar
    (document,) = made.read([{"text": "Acme hired Bo.", "events": []}])
    likely = [*grammar.type_tokens.values(), *grammar.role_tokens.values(), *((token,) for token in document.ids)]
    pieces = (
        st.sampled_from([(grammar.open,), (grammar.close,)]) | st.sampled_from(likely) | st.tuples(st.integers(0, 300))
    )
    ids = [token for piece in data.draw(st.lists(pieces, max_size=30)) for token in piece]
    add_events([(made.sources(document)[0], ids, [0.9] * len(ids))], grammar, made.tokenizer)
    found = document.record
    tiny.assert_spans_are_slices(found)
    assert found["events"] or "invalid" in found or set(ids) <= {grammar.open, grammar.close}
    assert rolecall.score([{"text": found["text"]}], [found])["evt_c"]["correct"] == 0


def test_a_word_that_is_not_in_the_text_is_no_span_and_costs_precision():
    found = ground("Her mum resigned.", "((quit resigned (person mother) (person mum)))")
    assert tiny.spans(found) == [("Quit", (8, 16), [("Person", 4, 7)])]
    assert found["invalid"] == [
        {"kind": "argument", "type": "Quit", "role": "Person", "text": "mother", "sentence": [0, 17]}
    ]
    gold = tiny.record(found["text"], ("Quit", "resigned", ("Person", "mum")))
    for match in "offsets", "text":
        scores = rolecall.score([gold], [found], match=match)
        assert (scores["arg_c"]["precision"], scores["arg_c"]["recall"], scores["trg_c"]["f1"]) == (0.5, 1, 1)


def test_invalid_types_triggers_and_roles_are_counted_apart(cli, tmp_path):
    found = ground("Acme hired Bo.", "((wed hired (person Bo)) (hire died (person Bo) (boss Acme)))")
    assert invalid(found) == [
        ("type", None, None, "wed hired"),
        ("orphan", None, "Person", "Bo"),
        ("trigger", "Hire", None, "died"),
        ("role", "Hire", None, "boss Acme"),
    ]
    assert tiny.spans(found) == [("Hire", None, [("Person", 11, 13)])]
    files = tiny.write(tmp_path / "gold.jsonl", [cases.CASES["plain"]]), tiny.write(tmp_path / "found.jsonl", [found])
    assert "1 types and 1 triggers in 2 events; 1 roles and 0 spans in 3 arguments" in cli("score", *files).err
    scores = rolecall.score([cases.CASES["plain"]], rolecall.load_dataset(files[1])["train"])
    counts = {key: (scores[key]["correct"], scores[key]["predicted"]) for key in scores}
    assert [counts[key] for key in ("trg_c", "evt_c", "arg_c", "arg_c_unattached")] == [(0, 2), (1, 2), (0, 3), (1, 3)]


@pytest.mark.parametrize(("tail", "lost"), [("(hire hired (person", "( hire hired ( person"), ("", "")])
def test_an_open_bracket_keeps_the_whole_events_and_counts_the_loss(tail, lost):
    found = ground("Acme hired Bo.", f"((hire hired (person Bo)) {tail}")
    assert tiny.spans(found) == [("Hire", (5, 10), [("Person", 11, 13)])]
    assert invalid(found) == [("unfinished", None, None, lost)]


@pytest.mark.parametrize(
    ("text", "generated", "expected"),
    [
        ("Acme hired Bo and Zeta hired Cy", "((hire hired) (hire hired))", [((5, 10), []), ((23, 28), [])]),
        ("Acme hired Bo and Zeta hired Cy", "((hire hired (person Cy)))", [((23, 28), [29])]),
        (
            "Acme hired Bo and Di after long talks in the calm weather, and Zeta hired Cy",
            "((hire hired (person Bo)) (hire hired (person Di)) (hire hired (person Cy)))",
            [((5, 10), [11]), ((5, 10), [18]), ((68, 73), [74])],
        ),
        ("Bo was calm and hired Bob and Bo", "((hire hired (person Bo)))", [((16, 21), [30])]),
        ("Bo hired Bo", "((hire hired (person Bo) (person Bo) (person Bo)))", [((3, 8), [0, 9])]),
        ("Zeta hired «Oslo»", "((hire hired (person Oslo)))", [((5, 10), [12])]),
    ],
    ids=["in order", "near its argument", "on one trigger", "nearest whole word", "each mention once", "retokenised"],
)
def test_repeated_words_are_grounded_by_order_and_distance(text, generated, expected):
    found = tiny.spans(ground(text, generated))
    assert [(trigger, [start for _, start, _ in arguments]) for _, trigger, arguments in found] == expected


def test_a_score_is_the_product_of_its_tokens_probabilities():
    (event,) = ground("Acme hired Bo.", "((hire hired (person Bo)))")["events"]
    assert (event["score"], event["arguments"][0]["score"]) == (0.5**3, 0.5**4)


def test_without_triggers_an_event_has_its_sentence():
    found = ground("Acme hired Bo.", "((hire (person Bo)))", use_triggers=False)
    assert tiny.spans(found) == [("Hire", None, [("Person", 11, 13)])]
    assert found["events"][0]["sentence"] == [0, 14]


@pytest.mark.parametrize("use_triggers", [True, False])
def test_each_event_of_a_sentence_read_in_pieces_comes_back_once(use_triggers):
    text = (cases.RUN_ON * 3 + "Acme hired Bo ") * 9
    gold = tiny.record(text, *(("Hire", ("hired", n), ("Person", ("Bo", n))) for n in range(9)))
    made = processor(max_source_length=24, use_triggers=use_triggers)
    assert rolecall.score([gold], made.round_trip([gold]))["arg_c_unattached"]["f1"] == 1
    assert len(made.round_trip([gold])[0]["events"]) == 9


@pytest.mark.parametrize("kind", TOKENIZERS)
def test_no_text_can_pass_for_a_bracket_or_the_end(kind):
    made = processor(kind)
    (row,) = made.training_rows([{"text": "a </s> <extra_id_0> <extra_id_1> <pad>{}b"}])
    assert {made.grammar.open, made.grammar.close, made.tokenizer.eos_token_id}.isdisjoint(row["input_ids"][:-1])


@pytest.mark.parametrize("use_triggers", [True, False])
def test_events_that_repeat_their_words_in_overlapping_pieces_all_come_back(use_triggers):
    text = "".join(f"Acme hired N{n}x " + cases.RUN_ON * 8 for n in range(30))
    gold = tiny.record(text, *(("Hire", ("hired", n), ("Place", ("Acme", n)), ("Person", f"N{n}x")) for n in range(30)))
    (found,) = processor(use_triggers=use_triggers).round_trip([gold])
    # A piece may cut an event in two, but each is found whole by the piece that holds it.
    assert [event[2] for event in tiny.spans(found) if len(event[2]) == 2] == [event[2] for event in tiny.spans(gold)]


def test_an_event_that_only_a_piece_at_its_edge_finds_is_kept():
    made = processor(max_source_length=24)
    (document,) = made.read([tiny.record(cases.RUN_ON * 2 + "Acme hired Bo " + cases.RUN_ON * 4, ("Hire", "hired"))])
    finders = [(source, ids, [1.0] * len(ids)) for source, ids in made.targets(document) if len(ids) > 2]
    assert len(finders) == 2
    for chosen in finders[:1], finders[1:], finders:
        document.record["events"] = []
        add_events(chosen, made.grammar, made.tokenizer)
        assert [event["trigger"]["text"] for event in document.record["events"]] == ["hired"]


def test_words_of_unknown_letters_are_told_apart_by_their_order():
    gold = tiny.record("华为 hired 李明.", ("Hire", "hired", ("Place", "华为"), ("Person", "李明")))
    assert tiny.spans(processor().round_trip([gold])[0]) == tiny.spans(gold)


def test_200_types_in_one_sentence_survive_the_round_trip():
    gold = tiny.record(" ".join(["Bo"] * 200), *((f"T{n}", ("Bo", n)) for n in range(200)))
    made = processor(schema=derive_schema([gold]), max_target_length=2000)
    assert tiny.spans(made.round_trip([gold])[0]) == tiny.spans(gold)


@pytest.mark.parametrize("filler", ["1. juni", "HIF-1", "2.5", "10%", "(Oslo)"])
def test_words_that_share_a_token_stay_in_their_span(filler):
    shared = [(piece, -1.0) for piece in ("▁1.", "-1", "▁2.5", "▁10%", "),")]
    sentinels = ["<extra_id_1>", "<extra_id_0>"]
    pieces = tiny.unigram_pieces(["<pad>", "</s>", "<unk>"], sentinels) + shared
    tokenizer = T5Tokenizer(vocab=pieces, extra_ids=0, additional_special_tokens=sentinels)
    close_id, open_id = tokenizer.convert_tokens_to_ids(sentinels)
    made = NorEventGenProcessor(tokenizer, NorEventGenConfig(schema=SCHEMA, open_id=open_id, close_id=close_id))
    gold = tiny.record(f"Acme hired {filler}, and Bo.", ("Hire", "hired", ("Person", filler)))
    assert tiny.spans(made.round_trip([gold])[0]) == tiny.spans(gold)
