"""Real backbones from the Hub. These skip where it cannot be reached."""

import cases
import pytest
import tiny
from torch.testing import assert_close
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

import rolecall


def download(auto_class, name):
    try:
        return auto_class.from_pretrained(name)
    except OSError:
        pytest.skip(f"{name} cannot be downloaded")


def untrained(cli, folder, *flags):
    """Save and load a checkpoint whose weights have not moved."""
    data = tiny.write(folder / "labels.jsonl", list(cases.CASES.values())[:9])
    still = "--max-steps", 1, "--learning-rate", 0, "--save-strategy", "no"
    assert cli("train", "--dataset", data, "--output-dir", folder / "out", *still, *flags).code == 0
    return rolecall.load(folder / "out")


def test_rose_starts_as_minilm(cli, tmp_path):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    stock = download(AutoModel, name)
    batch = AutoTokenizer.from_pretrained(name)("Acme hired Bo.", return_token_type_ids=False, return_tensors="pt")
    ours = untrained(cli, tmp_path, "--backbone", name).model
    assert_close(ours(**batch).last_hidden_state, stock(**batch).last_hidden_state)


@pytest.mark.parametrize("name", ["google-t5/t5-small", "google/flan-t5-small"])
def test_noreventgen_starts_as_its_t5_reads_norwegian_and_decodes_alike_fast_and_stock(cli, tmp_path, name):
    stock = download(AutoModelForSeq2SeqLM, name)
    flags = "--model", "noreventgen", "--backbone", name, "--language", "no", "--set", "max_target_length=24"
    pipeline = untrained(cli, tmp_path, *flags)
    batch = pipeline.processor(cases.CASES["plain"])
    assert_close(pipeline.model(**batch).logits[..., :32100], stock(**batch).logits[..., :32100])
    text = "Blåbær AS kjøpte «Sørlie» på ØYA."
    assert pipeline.tokenizer.decode(pipeline.processor(text)["input_ids"][0], skip_special_tokens=True) == text
    assert pipeline.processor("a <extra_id_0> </s> b")["input_ids"][0].tolist().count(1) == 1
    for constrained in True, False:
        fast, slow = (pipeline([text, "Hi."], fast=flag, constrained=constrained) for flag in (True, False))
        assert [(tiny.spans(item), item.get("invalid")) for item in fast] == [
            (tiny.spans(item), item.get("invalid")) for item in slow
        ]
