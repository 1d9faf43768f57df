"""ONNX Runtime gives what PyTorch gives, and takes over only where it does."""

import copy
import os
import pickle
import subprocess
import sys

import cases
import pytest
import tiny
import torch
from huggingface_hub import constants

import rolecall
from rolecall import RolecallError

TEXTS = [record["text"] for record in cases.CASES.values()] + ["Oslo hired Acme, and shelled Bo.", "Hi.", ""]


@pytest.fixture(params=["rose", "noreventgen"])
def checkpoint(request):
    return request.getfixturevalue(f"{request.param}_checkpoint")


@pytest.fixture
def engine_calls(monkeypatch):
    from rolecall.extraction.onnx_session import onnxruntime

    calls, run = [], onnxruntime.InferenceSession.run
    monkeypatch.setattr(onnxruntime.InferenceSession, "run", lambda *args: calls.append(1) or run(*args))
    return calls


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "assets" / "rolecall"


def assert_alike(found, expected):
    def scores(records):
        return [item["score"] for one in records for event in one["events"] for item in [event, *event["arguments"]]]

    assert [*map(tiny.spans, found)] == [*map(tiny.spans, expected)]
    assert scores(found) == pytest.approx(scores(expected), abs=2e-4)


def test_the_engine_finds_what_torch_finds_in_any_batch(checkpoint, engine_calls):
    expected = rolecall.load(checkpoint, engine=False)(TEXTS)
    assert not engine_calls
    extract = rolecall.load(checkpoint, engine=True)
    extract(TEXTS[0])
    for batch_size in None, 1:
        engine_calls.clear()
        assert_alike(extract(TEXTS, batch_size=batch_size), expected)
        assert engine_calls


def test_so_does_unconstrained_decoding(noreventgen_checkpoint):
    assert_alike(*(rolecall.load(noreventgen_checkpoint, engine=on, constrained=False)(TEXTS) for on in (True, False)))


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("modernbert", {}),
        ("distilbert", {"use_caf": False, "use_roif": False}),
        ("bert", {"cross_attention": True, "tie_prompts": False, "use_intra_prior": False}),
    ],
)
def test_other_backbones_and_settings_export_too(kind, settings, tmp_path, caplog, engine_calls):
    torch.manual_seed(0)
    backbone = tiny.save_encoder(tmp_path, kind)
    model, processor = rolecall.new_model("rose", backbone, cases.TRAINING, argument_threshold=0.0, **settings)
    for weight in model.parameters():
        weight.data += 0.3 * torch.randn_like(weight)
    runs = (rolecall.load(model, tokenizer=processor, engine=on, given_triggers=True) for on in (True, False))
    assert_alike(*(extract(list(cases.CASES.values())) for extract in runs))
    assert engine_calls and "PyTorch" not in caplog.text


def test_a_text_in_int8_does_not_depend_on_its_neighbours(rose):
    assert_alike(rose(TEXTS, precision="int8"), [rose(text, precision="int8") for text in TEXTS])


def test_stock_generate_says_that_it_has_no_int8(noreventgen_checkpoint, caplog):
    extract = rolecall.load(noreventgen_checkpoint, fast=False)
    assert extract(TEXTS[0], precision="int8") == extract(TEXTS[0])
    assert "has no int8" in caplog.text


def test_a_checkpoints_own_code_has_int8(rose_checkpoint, rose, engine_calls):
    extract = rolecall.load(rose_checkpoint, trust_remote_code=True, precision="int8")
    expected = rose(TEXTS[0], precision="int8")
    extract(TEXTS[0])  # The first call also checks the export.
    engine_calls.clear()
    assert extract(TEXTS[0]) == expected
    assert len(engine_calls) == 2


def test_it_starts_only_once_there_is_enough_text(rose_checkpoint, engine_calls, monkeypatch):
    monkeypatch.setattr("rolecall.extraction.engine.LEAST_WORK", 1)
    extract = rolecall.load(rose_checkpoint)
    extract(TEXTS)
    assert not engine_calls
    assert extract(["Acme hired Bo."] * 1200)[-1]["events"][0]["type"] == "Hire"
    assert engine_calls
    engine_calls.clear()
    monkeypatch.setattr(torch, "get_num_threads", lambda: 8)
    assert extract("Acme hired Bo.")["events"] and not engine_calls


def test_chunks_that_overlap_come_back_in_order(checkpoint, monkeypatch):
    expected = rolecall.load(checkpoint, engine=False)(TEXTS)
    monkeypatch.setattr("rolecall_core.pipeline_base.CPU_CHUNK_CHARACTERS", 100)
    assert_alike(rolecall.load(checkpoint, engine=True)(TEXTS), expected)


def test_it_follows_a_model_that_changes(rose_checkpoint):
    extract = rolecall.load(rose_checkpoint, engine=True)
    assert extract(TEXTS[0])["events"]
    head = extract.model.trigger_head.is_trigger
    with head.register_forward_hook(lambda _, inputs, output: output - 100):
        assert not extract(TEXTS[0])["events"]
        assert not extract(TEXTS[0], precision="int8")["events"]
    assert extract(TEXTS[0])["events"] and extract(TEXTS[0], precision="int8")["events"]
    head.weight.data.zero_()  # as a fused optimizer does, this leaves the weight's version as it was
    assert not extract(TEXTS[0])["events"]


def test_the_export_is_cached_without_weights_and_made_anew_if_damaged(rose_checkpoint, cache, monkeypatch):
    expected = rolecall.load(rose_checkpoint, engine=True)(TEXTS)
    files = sorted(cache.iterdir())
    weight = rolecall.load(rose_checkpoint).model.selector.start.detach().numpy().tobytes()
    assert len(files) == 2 and not any(weight in file.read_bytes() for file in files)
    files[0].write_bytes(files[0].read_bytes()[:500])
    assert_alike(rolecall.load(rose_checkpoint, engine=True)(TEXTS), expected)
    monkeypatch.delattr(torch.onnx, "export")
    assert rolecall.load(rose_checkpoint, precision="int8")(TEXTS[0])["events"]


def test_without_an_export_torch_runs_and_int8_is_refused(rose_checkpoint, rose, cache, monkeypatch, caplog):
    monkeypatch.delattr(torch.onnx, "export")
    extract = rolecall.load(rose_checkpoint, engine=True)
    assert extract(TEXTS) == rose(TEXTS)
    assert "so it runs on PyTorch" in caplog.text
    with pytest.raises(RolecallError, match="Leave out the precision"):
        extract(TEXTS, precision="int8")


def test_the_same_holds_on_a_machine_without_the_engine(rose_checkpoint, rose, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    extract = rolecall.load(rose_checkpoint, engine=True)
    assert extract(TEXTS) == rose(TEXTS)
    with pytest.raises(RolecallError, match="int8 needs ONNX Runtime"):
        extract(TEXTS, precision="int8")


def test_a_started_pipeline_can_be_copied_and_pickled(rose_checkpoint):
    extract = rolecall.load(rose_checkpoint, engine=True)
    expected = extract(TEXTS)
    assert copy.deepcopy(extract)(TEXTS) == pickle.loads(pickle.dumps(extract))(TEXTS) == expected


def test_the_engines_telemetry_is_off_before_it_is_imported():
    watch = "import os, sys; sys.addaudithook(lambda name, args: name == 'import' and args[0] == 'onnxruntime' and "
    script = watch + "(print(os.environ.get('ORT_DISABLE_TELEMETRY'), flush=True), os._exit(0)))\n"
    env = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    command = [sys.executable, "-c", script + "import rolecall.extraction.onnx_session"]
    assert subprocess.run(command, env=env, capture_output=True, text=True).stdout == "1\n"
