"""What users of transformers, datasets and pandas hand to a pipeline."""

import cases
import pandas as pd
import pytest
import tiny
import transformers
from datasets import Dataset
from transformers.pipelines.pt_utils import KeyDataset

import rolecall
from rolecall import RolecallError

TEXTS = ["Hi.", "Hi.", "Acme hired Bo."]
EXPECTED = [[], [], tiny.spans(cases.CASES["plain"])]


def test_a_torch_dataset_is_read_in_order(rose):
    keyed = KeyDataset(Dataset.from_dict({"body": TEXTS}), "body")
    assert [*map(tiny.spans, rose(keyed))] == [*map(tiny.spans, rose.stream(keyed))] == EXPECTED


def test_a_pandas_row_is_one_record_and_a_column_is_many(rose):
    table = pd.DataFrame({"id": [7, 8, 9], "text": TEXTS, "source": "wire"})
    assert [*map(tiny.spans, table.apply(rose, axis=1))] == EXPECTED
    found = rose(table.iloc[2])
    assert (found["id"], found["meta"]) == ("9", {"source": "wire"})
    table.index = ["a", "b", "c"]
    assert [*map(tiny.spans, rose(table["text"]))] == EXPECTED
    assert tiny.spans(rose(table.rename(columns={"text": "Text"}).loc["c"])) == EXPECTED[2]
    assert tiny.spans(rose(list(table.itertuples())[2])) == EXPECTED[2]
    with pytest.raises(RolecallError, match='no "text"'):
        rose(pd.DataFrame({"title": ["Hi."], "body": ["Acme hired Bo."]}).iloc[0])


@pytest.mark.parametrize("batched", [False, True])
def test_a_dataset_maps_to_records_though_its_first_batch_has_no_events(rose, batched):
    texts = Dataset.from_dict({"text": TEXTS, "source": ["wire"] * 3})
    options = {"batched": batched, "batch_size": 2, "writer_batch_size": 2}
    found = texts.map(rose, features=rolecall.FEATURES, remove_columns=texts.column_names, **options)
    assert [*map(tiny.spans, found)] == EXPECTED
    assert found[0]["meta"] == '{"source": "wire"}'


def test_a_slice_and_a_streamed_dataset_go_in_as_batches(rose):
    texts = Dataset.from_dict({"text": TEXTS})
    assert [len(events) for events in rose(texts[1:])["events"]] == [0, 1]
    streamed = texts.to_iterable_dataset().map(rose, batched=True, features=rolecall.FEATURES)
    assert [*map(tiny.spans, streamed)] == EXPECTED


@pytest.mark.parametrize(
    ("option", "remedy"), [("trigger_threshold", "model.config.trigger_threshold"), ("top_k", "It has: given_triggers")]
)
def test_an_unknown_option_is_refused_when_the_pipeline_is_made(rose_checkpoint, option, remedy):
    with pytest.raises(ValueError, match=f"no option {option}.*{remedy}"):
        transformers.pipeline("event-extraction", model=str(rose_checkpoint), trust_remote_code=True, **{option: 0.9})
