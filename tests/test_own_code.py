"""Checkpoints and backbones that bring code of their own."""

import json
import shutil
from importlib import import_module

import cases
import pytest

import rolecall

HER_MODEL = """
from rolecall import RoseForMultiEventArgExtraction, RoseSelfAttention


class Deaf(RoseSelfAttention):
    def forward(self, *args, **kwargs):
        context, weights = super().forward(*args, **kwargs)
        return 0 * context, weights


class HerRose(RoseForMultiEventArgExtraction):
    def __init__(self, config):
        super().__init__(config)
        for layer in self.encoder["layer"]:
            layer.attention["self"].__class__ = Deaf
"""
TEXT = cases.CASES["one trigger word twice"]["text"]


def mark(file, marker):
    file.write_text(f"{file.read_text() if file.exists() else ''}\nopen({str(marker)!r}, 'w').close()\n")


@pytest.mark.parametrize("command", ["extract", "evaluate"])
def test_a_checkpoints_code_runs_only_when_trusted(cli, rose_checkpoint, cases_folder, tmp_path, command):
    folder, marker = shutil.copytree(rose_checkpoint, tmp_path / "model"), tmp_path / "ran"
    mark(folder / "structural_score.py", marker)
    data = ("--text", TEXT) if command == "extract" else ("--dataset", cases_folder, "--split", "dev", "--json")
    installed = cli(command, folder, *data)
    assert (installed.code, marker.exists()) == (0, False)
    assert cli(command, folder, *data, "--trust-remote-code").out == installed.out
    assert marker.exists()


@pytest.mark.parametrize(
    ("name", "old", "new"), [("structural_score.py", "size**-0.5", "-9"), ("heads_rose.py", "F.gelu(", "F.relu(")]
)
def test_an_edited_equation_is_never_run_as_the_installed_one(cli, rose_checkpoint, tmp_path, name, old, new):
    edited = shutil.copytree(rose_checkpoint, tmp_path / "edited")
    file = edited / name
    file.write_text(file.read_text().replace(old, new))
    hers = rolecall.load(edited, trust_remote_code=True)
    hers.save_pretrained(tmp_path / "saved")
    refused = cli("extract", tmp_path / "saved", "--text", TEXT)
    assert (refused.code, refused.out) == (1, "")
    assert "--trust-remote-code" in refused.err
    assert json.loads(cli("extract", tmp_path / "saved", "--text", TEXT, "--trust-remote-code").out) == hers(TEXT)
    mistake = cli("extract", tmp_path / "saved", "--text", TEXT, "--trust-remote-code", "--unconstrained")
    assert (mistake.code, "has no option" in mistake.err) == (1, True)


def test_a_subclass_with_its_own_attention_travels_in_the_checkpoint(cli, rose, rose_checkpoint, tmp_path, monkeypatch):
    (tmp_path / "her_model.py").write_text(HER_MODEL)
    monkeypatch.syspath_prepend(tmp_path)
    model = import_module("her_model").HerRose.from_pretrained(rose_checkpoint)
    hers = model.pipeline_class(model, rose.tokenizer)
    hers.save_pretrained(tmp_path / "saved")
    assert "--trust-remote-code" in cli("extract", tmp_path / "saved", "--text", TEXT).err
    found = json.loads(cli("extract", tmp_path / "saved", "--text", TEXT, "--trust-remote-code").out)
    assert found == hers(TEXT) != rose(TEXT)
    assert "from .attention_rose import RoseSelfAttention" in (tmp_path / "saved/her_model.py").read_text()
    assert "from rolecall" not in (tmp_path / "saved/her_model.py").read_text()


@pytest.mark.parametrize(("model", "fixture"), [("rose", "encoder"), ("noreventgen", "generator")])
def test_training_runs_no_code_from_a_backbone(cli, cases_folder, tmp_path, request, model, fixture):
    backbone, marker = shutil.copytree(request.getfixturevalue(fixture), tmp_path / "backbone"), tmp_path / "ran"
    mark(backbone / "own.py", marker)
    classes = dict.fromkeys(["AutoConfig", "AutoModel", "AutoModelForSeq2SeqLM"], "own.Own")
    file = backbone / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"auto_map": classes}))
    flags = "--model", model, "--backbone", backbone, "--max-steps", 1, "--eval-strategy", "no"
    result = cli("train", "--dataset", cases_folder, "--output-dir", tmp_path / "out", *flags)
    assert (result.code, "has code of its own" in result.err, marker.exists()) == (0, True, False)
