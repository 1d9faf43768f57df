import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rolecall.data.corpus import read_corpus
from rolecall_core.errors import RolecallError

TEXT = "Update\n\nBlåbær hired Bo and Cy, which failed.\n"
ENTITIES = "T1\tCompany 8 14\tBlåbær\nT2\tPerson 21 23\tBo\nT3\tPerson 28 30\tCy\n"
EVENTS = (
    "T4\tHire 15 20\thired\nT5\tFail 38 44\tfailed\n"
    "E2\tFail:T5 Theme:E1\nE1\tHire:T4 Agent:T1 Theme:T2 Theme2:T3\n"
    "A1\tSpeculation E2\nM1\tConfidence E2 Low\nA2\tName T2\n"
    "R1\tKnows Arg1:T2 Arg2:T3\n*\tEquiv T2 T3\n*\tEquiv T1 T2\n#1\tAnnotatorNotes T1\tA firm\n"
)
HIRED = {"start": 15, "end": 20, "text": "hired"}
EXPECTED = {
    "id": "memo.v2",
    "text": TEXT,
    "events": [
        {
            "type": "Fail",
            "trigger": {"start": 38, "end": 44, "text": "failed"},
            "arguments": [{"role": "Theme", **HIRED}],
            "attributes": ["Speculation", "Confidence=Low"],
        },
        {
            "type": "Hire",
            "trigger": HIRED,
            "arguments": [
                {"role": "Agent", "start": 8, "end": 14, "text": "Blåbær"},
                {"role": "Theme", "start": 21, "end": 23, "text": "Bo"},
                {"role": "Theme", "start": 28, "end": 30, "text": "Cy"},
            ],
        },
    ],
}

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def read(folder, **files):
    for suffix, content in files.items():
        (folder / f"memo.v2.{suffix}").write_bytes(content.encode())
    [record] = read_corpus(folder).split("train")
    return record


@pytest.mark.parametrize(
    "files",
    [
        {"txt": TEXT, "ann": ENTITIES + EVENTS},
        {"txt": TEXT, "a1": ENTITIES, "a2": EVENTS},
        {"TXT": "\ufeff" + TEXT, "ANN": "\ufeff" + (ENTITIES + EVENTS).replace("\n", " \r\n\r\n")},
        {"txt": TEXT, "ann": (ENTITIES + EVENTS).expandtabs()},
    ],
)
def test_events_come_in_file_order_with_repeated_roles_and_nested_events(tmp_path, files, caplog):
    assert read(tmp_path, **files) == EXPECTED
    assert not caplog.text


@pytest.mark.parametrize("suffix", ["txt", "a1", "a2"])
def test_any_one_of_its_files_names_a_document(tmp_path, suffix):
    read(tmp_path, txt=TEXT, a1=ENTITIES, a2=EVENTS)
    assert read_corpus(tmp_path / f"memo.v2.{suffix}").split("train") == [EXPECTED]


@pytest.mark.parametrize(
    ("text", "start"), [("Update\r\n\r\nRebels shelled Oslo.\r\n", 17), ("\ufeffWe shelled it.", 4)]
)
def test_offsets_may_count_carriage_returns_and_a_byte_order_mark(tmp_path, text, start):
    record = read(tmp_path, txt=text, ann=f"T1\tAttack {start} {start + 7}\tshelled\nE1\tAttack:T1\n")
    assert record["text"] == text
    assert record["events"][0]["trigger"] == {"start": start, "end": start + 7, "text": "shelled"}


def test_carriage_returns_added_after_labelling_are_dropped_and_reported(tmp_path, caplog):
    assert read(tmp_path, txt=TEXT.replace("\n", "\r\n"), ann=ENTITIES + EVENTS) == EXPECTED
    assert "do not count the carriage returns: memo.v2.txt" in caplog.text


def test_discontinuous_span_is_covered_and_counted(tmp_path, caplog):
    record = read(tmp_path, txt="Acme laid Bo off.", ann="T1\tFire 5 9;13 16\tlaid off\nE1\tFire:T1\nE2\tFire:T1\n")
    assert record["events"][0]["trigger"] == {"start": 5, "end": 16, "text": "laid Bo off"}
    assert f"covers their parts: 1, in {tmp_path / 'memo.v2.ann'}" in caplog.text


def test_arg1_and_arg2_stay_different_roles(tmp_path):
    record = read(tmp_path, txt=TEXT, ann=ENTITIES + "T4\tHire 15 20\thired\nE1\tHire:T4 Arg1:T1 Arg2:T2\n")
    assert [argument["role"] for argument in record["events"][0]["arguments"]] == ["Arg1", "Arg2"]


def test_empty_annotation_file_is_a_negative_example_and_a_folder_of_them_is_reported(tmp_path, caplog):
    assert read(tmp_path, txt=TEXT, ann="")["events"] == []
    assert "hold no events" in caplog.text


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"txt": TEXT}, "(?s)text without labels(?!.*empty).*rolecall extract"),
        ({"txt": TEXT, "a1": ENTITIES}, r"no \.ann or \.a2 file"),
        ({"ann": ENTITIES}, "its text is missing"),
        ({"txt": TEXT, "ann": "", "a2": ""}, "Keep one"),
        ({"txt": TEXT, "a2": EVENTS}, "a2, line 4: it refers to T1"),
        ({"txt": TEXT, "ann": "A1\tNegation E9"}, "line 1: it refers to E9"),
        ({"txt": TEXT, "ann": "E1\tHire:E1"}, "line 1: it refers to E1"),
        ({"txt": TEXT, "ann": ENTITIES + ENTITIES}, "line 4: T1 is already defined"),
        ({"txt": TEXT, "ann": "E1\tHire T4"}, "line 1: .* is not brat standoff"),
        ({"txt": TEXT, "ann": "All of it is fine"}, "line 1: .* is not brat standoff"),
        ({"txt": " " + TEXT, "ann": EVENTS + ENTITIES}, r'(?s)line 2: T5 "failed" is given as 38-44.*occurs at 39-45'),
        ({"txt": "a" * 5_000_009, "ann": ENTITIES + EVENTS}, "limit of 5,000,000"),
    ],
)
def test_faulty_document_is_refused(tmp_path, files, message):
    with pytest.raises(RolecallError, match=message):
        read(tmp_path, **files)


@seeded
@given(st.text("aø🚨 \r\n\u2028", max_size=8), st.from_regex(r"[aø🚨]([a \n\u2028]{0,3}ø)?", fullmatch=True))
def test_span_keeps_its_offsets_after_any_text(tmp_path_factory, before, quote):
    start, end, written = len(before), len(before + quote), quote.replace("\n", " ")
    record = read(tmp_path_factory.mktemp("brat"), txt=before + quote, ann=f"T1\tX {start} {end}\t{written}\nE1\tX:T1")
    assert record["events"][0]["trigger"] == {"start": start, "end": end, "text": quote}


@seeded
@given(st.integers(0, len(ENTITIES + EVENTS)), st.integers(0, 4), st.text("TE19:; \t\n", max_size=2))
def test_damaged_annotations_give_true_spans_or_a_refusal(tmp_path_factory, position, cut, inserted):
    whole = ENTITIES + EVENTS
    try:
        record = read(
            tmp_path_factory.mktemp("brat"), txt=TEXT, ann=whole[:position] + inserted + whole[position + cut :]
        )
    except RolecallError:
        return
    spans = [span for event in record["events"] for span in (event["trigger"], *event["arguments"])]
    assert {span["text"] for span in spans} <= {"Blåbær", "hired", "Bo", "Cy", "failed"}


def test_text_without_labels_among_labelled_ones_is_a_fault(tmp_path):
    (tmp_path / "other.txt").write_text("Hi.")
    with pytest.raises(RolecallError, match=r"no other\.ann beside it"):
        read(tmp_path, txt=TEXT, ann=ENTITIES + EVENTS)


def test_blind_test_split_does_not_block_the_others(tmp_path, caplog):
    for split in "train", "devel", "test":
        (folder := tmp_path / f"BioNLP-ST_{split}_data").mkdir()
        for suffix, content in {"txt": TEXT, "a1": ENTITIES, "a2": EVENTS}.items():
            (folder / f"memo.v2.{suffix}").write_bytes(content.encode())
    (folder / "memo.v2.a2").unlink()
    assert read_corpus(tmp_path).splits == {"train": [EXPECTED], "validation": [EXPECTED]}
    assert "a blind test split, with no .a2 or .ann files): BioNLP-ST_test_data/" in caplog.text
