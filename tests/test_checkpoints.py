import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import cases
import pytest
from transformers import AutoModel

import rolecall
from rolecall import RolecallError

TEXTS = [item["text"] for item in cases.TRAINING] + [cases.FILLER * 100 + "Acme hired Bo."]

# Run in a fresh interpreter that can import none of this project, and has no network and an empty cache.
WITHOUT_ROLECALL = """
import json, sys
for name in "rolecall rolecall_core modeling_rose modeling_noreventgen dataset_scripts datasets accelerate".split():
    sys.modules[name] = None
from transformers import AutoConfig, AutoModel, AutoProcessor, pipeline

source, by_parts, by_pipeline = sys.argv[1:]
texts = json.load(sys.stdin)
model, processor = (auto.from_pretrained(source, trust_remote_code=True) for auto in (AutoModel, AutoProcessor))
assert model(**processor({"text": "Acme hired Bo."})).loss.isfinite()
model.save_pretrained(by_parts)
processor.save_pretrained(by_parts)
pipeline("event-extraction", model=by_parts, trust_remote_code=True).save_pretrained(by_pipeline)
results = []
for folder in source, by_parts, by_pipeline:
    loaded = [auto.from_pretrained(folder, trust_remote_code=True) for auto in (AutoConfig, AutoModel, AutoProcessor)]
    extract = pipeline("event-extraction", model=folder, trust_remote_code=True)
    results.append({"classes": [type(part).__name__ for part in loaded], "records": extract(texts)})
print(json.dumps(results))
"""
CLASSES = {
    "rose": ["RoseConfig", "RoseForMultiEventArgExtraction", "RoseProcessor"],
    "noreventgen": ["NorEventGenConfig", "NorEventGenForEventGeneration", "NorEventGenProcessor"],
}


@pytest.fixture(params=CLASSES)
def kind(request):
    return request.param


@pytest.fixture
def checkpoint(kind, request, tmp_path):
    return shutil.copytree(request.getfixturevalue(f"{kind}_checkpoint"), tmp_path / "model")


def edit_config(folder, **fields):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))


@pytest.mark.parametrize("release", ["pinned", "oldest"])
def test_plain_transformers_loads_it_offline_without_rolecall_and_again_after_a_resave(
    kind, checkpoint, tmp_path, release
):
    oldest = Path(sys.prefix, "oldest-transformers")
    if release == "oldest" and not oldest.is_dir():
        pytest.skip("`make test` installs the oldest transformers that setup.cfg admits")
    libraries = {"PYTHONPATH": str(oldest)} if release == "oldest" else {}
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_ROLECALL, checkpoint, tmp_path / "parts", tmp_path / "whole"],
        input=json.dumps(TEXTS),
        env=os.environ
        | libraries
        | {"HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    expected = rolecall.load(checkpoint)(TEXTS)
    assert any(item["events"] for item in expected)
    assert json.loads(result.stdout) == [{"classes": CLASSES[kind], "records": expected}] * 3
    assert rolecall.load(tmp_path / "whole")(TEXTS) == expected


def test_a_checkpoint_is_flat_versioned_and_holds_no_pickle_or_local_path(checkpoint, tmp_path_factory):
    assert {file.suffix for file in checkpoint.iterdir()} == {".json", ".md", ".py", ".safetensors"}
    assert json.loads((checkpoint / "config.json").read_text())["format_version"] == 1
    local = str(tmp_path_factory.getbasetemp()).encode()
    assert [file.name for file in checkpoint.iterdir() if local in file.read_bytes()] == []


def test_load_runs_no_code_from_the_checkpoint(checkpoint):
    for file in checkpoint.glob("*.py"):
        file.write_text("raise SystemExit('ran')")
    assert rolecall.load(checkpoint)("Acme hired Bo.")["events"][0]["type"] == "Hire"


def test_a_weights_file_that_holds_html_is_named(checkpoint, cli):
    (checkpoint / "model.safetensors").write_text("<!DOCTYPE html><html><body>Please sign in</body></html>")
    result = cli("extract", checkpoint, "--text", "Hi.")
    assert (result.code, result.out) == (1, "")
    assert f"{checkpoint / 'model.safetensors'} does not hold weights" in result.err
    with pytest.raises(ValueError, match=r"model\.safetensors does not hold weights"):
        AutoModel.from_pretrained(checkpoint, trust_remote_code=True)


def test_a_newer_format_is_refused(checkpoint):
    edit_config(checkpoint, format_version=2)
    with pytest.raises(RolecallError, match=r"format version 2.*Upgrade"):
        rolecall.load(checkpoint)


@pytest.mark.parametrize("fields", [{"cross_attention": True}, {"max_trigger_words": 9}])
def test_weights_that_do_not_match_the_config_are_refused(rose_checkpoint, tmp_path, fields):
    edit_config(shutil.copytree(rose_checkpoint, tmp_path / "model"), **fields)
    with pytest.raises(RolecallError, match="do not match"):
        rolecall.load(tmp_path / "model")


def test_a_checkpoint_without_its_tokenizer_is_refused(checkpoint):
    (checkpoint / "tokenizer.json").unlink()
    with pytest.raises(RolecallError, match=r"tokenizer\.json"):
        rolecall.load(checkpoint)


def test_a_backbone_or_an_empty_folder_is_not_a_checkpoint(encoder, tmp_path):
    for folder in encoder, tmp_path:
        with pytest.raises(RolecallError, match=r"is not a (rolecall )?checkpoint"):
            rolecall.load(folder)


def test_load_refuses_an_option_that_it_would_ignore(rose_checkpoint):
    with pytest.raises(RolecallError, match="no option trigger_threshold"):
        rolecall.load(rose_checkpoint, trigger_threshold=0.1)
