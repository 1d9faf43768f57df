import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import cases
import pytest
import torch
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
    assert {file.suffix for file in checkpoint.iterdir() if file.name != ".cache"} == {
        ".json",
        ".md",
        ".py",
        ".safetensors",
    }
    assert json.loads((checkpoint / "config.json").read_text())["format_version"] == 2
    local = str(tmp_path_factory.getbasetemp()).encode()
    assert [file.name for file in checkpoint.rglob("*.*") if file.is_file() and local in file.read_bytes()] == []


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
    edit_config(checkpoint, format_version=3)
    with pytest.raises(RolecallError, match=r"format version 3.*Upgrade"):
        rolecall.load(checkpoint)


@pytest.mark.parametrize("fields", [{"cross_attention": True}, {"max_trigger_words": 9}])
def test_weights_that_do_not_match_the_config_are_refused(rose_checkpoint, tmp_path, fields):
    edit_config(shutil.copytree(rose_checkpoint, tmp_path / "model"), **fields)
    with pytest.raises(RolecallError, match="do not match"):
        rolecall.load(tmp_path / "model")


@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer_config.json"])
@pytest.mark.parametrize("content", [None, "", "{}"])
def test_a_missing_or_empty_tokenizer_file_is_named(checkpoint, name, content):
    (checkpoint / name).unlink()
    if content is not None:
        (checkpoint / name).write_text(content)
    with pytest.raises(RolecallError, match=f"Copy or download its .*{name}"):
        rolecall.load(checkpoint)


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o007, 0o660)])
def test_saved_files_follow_the_umask_and_other_files_keep_their_modes(rose, tmp_path, umask, mode):
    (tmp_path / "hers.safetensors").touch(0o600)
    before = os.umask(umask)
    try:
        rose.save_pretrained(tmp_path, max_shard_size="100KB")
    finally:
        os.umask(before)
    modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.rglob("*") if file.is_file()}
    assert (modes.pop("hers.safetensors"), set(modes.values())) == (0o600, {mode})


@pytest.mark.parametrize("dtype", ["bfloat16", torch.bfloat16])
def test_load_casts_the_weights_after_it_has_checked_them(checkpoint, caplog, dtype):
    for file in checkpoint.glob("*.py"):
        file.write_text("# from another release")
    extract = rolecall.load(checkpoint, dtype=dtype)
    assert {weight.dtype for weight in extract.model.parameters()} == {torch.bfloat16}
    assert extract("Acme hired Bo.")["events"][0]["type"] == "Hire"
    assert "cannot be checked" not in caplog.text


def test_load_wraps_a_model_in_memory(checkpoint):
    expected = rolecall.load(checkpoint)
    model = AutoModel.from_pretrained(checkpoint, trust_remote_code=True)
    assert rolecall.load(model).model is model
    assert rolecall.load(model, batch_size=2)(TEXTS) == expected(TEXTS, batch_size=2)
    built = type(expected.model)(expected.model.config)
    built.load_state_dict(model.state_dict())
    for given in expected.processor, expected.tokenizer:
        assert rolecall.load(built, tokenizer=given)(TEXTS[0]) == expected(TEXTS[0])
    with pytest.raises(RolecallError, match="tokenizer=processor"):
        rolecall.load(built)


def test_load_refuses_what_it_cannot_apply(rose, rose_checkpoint):
    with pytest.raises(RolecallError, match='dtype "int8"'):
        rolecall.load(rose_checkpoint, dtype="int8")
    with pytest.raises(RolecallError, match="model in memory"):
        rolecall.load(rose.model, dtype="bfloat16")
    with pytest.raises(RolecallError, match="not a Linear"):
        rolecall.load(torch.nn.Linear(1, 1))


def test_the_working_directory_may_be_the_checkpoint(kind, checkpoint):
    (checkpoint / f"modeling_{kind}.py").write_text("raise SystemExit('ran')")  # Release 0.1.0 saved such a file.
    command = [sys.executable, "-m", "rolecall", "extract", ".", "--text", "Acme hired Bo."]
    result = subprocess.run(command, cwd=checkpoint, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["events"][0]["type"] == "Hire"


def test_a_backbone_or_an_empty_folder_is_not_a_checkpoint(encoder, tmp_path):
    for folder in encoder, tmp_path:
        with pytest.raises(RolecallError, match=r"is not a (rolecall )?checkpoint"):
            rolecall.load(folder)


def test_load_refuses_an_option_that_it_would_ignore(rose_checkpoint):
    with pytest.raises(RolecallError, match="no option trigger_threshold"):
        rolecall.load(rose_checkpoint, trigger_threshold=0.1)
