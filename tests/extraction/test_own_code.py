"""Checkpoints and backbones that bring code of their own."""

import json
import shutil
import subprocess
import sys
from importlib import import_module

import cases
import pytest
from transformers import AutoModel, pipeline

import rolecall
from rolecall_core.joining import join_modules

HER_MODEL = """
from rolecall import RoseForMultiEventArgExtraction, RoseSelfAttention


class Deaf(RoseSelfAttention):
    def forward(self, *args, **kwargs):
        context, weights = super().forward(*args, **kwargs)
        return 0 * context, weights


class HerRose(RoseForMultiEventArgExtraction):
    def __init__(self, config):
        super().__init__(config)
        for attention in self.attention:
            attention.__class__ = Deaf


class HerStockRose(RoseForMultiEventArgExtraction):
    pass
"""
# Two files named modeling_rose.py, as one of rolecall's is, and a gather.py, as another is.
HER_PACKAGES = {
    "first/modeling_rose.py": "from modeling_rose import RoseForMultiEventArgExtraction as Rose\n"
    "from .gather import pick\nclass First(Rose):\n    first = pick()\n",
    "first/gather.py": "def pick():\n    return 1\n",
    "second/models/modeling_rose.py": "from first.modeling_rose import First\n"
    "from ..gather import pick\nclass Second(First):\n    second = pick()\n",
    "second/gather.py": "def pick():\n    return 2\n",
}
WITHOUT_HER_PACKAGES = """
import json, sys
for name in "rolecall rolecall_core modeling_rose first second".split():
    sys.modules[name] = None
from transformers import pipeline
pipeline("event-extraction", model="saved", trust_remote_code=True).save_pretrained("again")
extract = pipeline("event-extraction", model="again", trust_remote_code=True)
print(json.dumps([extract.model.first, extract.model.second, extract(sys.argv[1])]))
"""
TEXT = cases.CASES["one trigger word twice"]["text"]


@pytest.fixture
def her_model(tmp_path, monkeypatch):
    (tmp_path / "her_model.py").write_text(HER_MODEL)
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module("her_model")
    del sys.modules["her_model"]


def code_files(folder):
    return sorted(file.name for file in folder.glob("*.py"))


def edit_code(folder, old, new):
    [file] = folder.glob("modeling_rose_*.py")
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    return folder


def mark(file, marker):
    file.write_text(f"{file.read_text() if file.exists() else ''}\nopen({str(marker)!r}, 'w').close()\n")


@pytest.mark.parametrize("command", ["extract", "evaluate"])
def test_a_checkpoints_code_runs_only_when_trusted(cli, rose_checkpoint, cases_folder, tmp_path, command):
    folder, marker = shutil.copytree(rose_checkpoint, tmp_path / "model"), tmp_path / "ran"
    mark(next(folder.glob("modeling_rose_*.py")), marker)
    data = ("--text", TEXT) if command == "extract" else ("--dataset", cases_folder, "--split", "dev", "--json")
    installed = cli(command, folder, *data)
    assert (installed.code, marker.exists()) == (0, False)
    assert cli(command, folder, *data, "--trust-remote-code").out == installed.out
    assert marker.exists()


@pytest.mark.parametrize(
    ("old", "new"),
    [("config.num_attention_heads) ** -0.5", "config.num_attention_heads) * -9"), ("F.gelu(", "F.relu(")],
)
def test_an_edited_equation_is_never_run_as_the_installed_one(cli, rose_checkpoint, tmp_path, old, new):
    edited = edit_code(shutil.copytree(rose_checkpoint, tmp_path / "edited"), old, new)
    hers = rolecall.load(edited, trust_remote_code=True)
    hers.save_pretrained(tmp_path / "saved")
    refused = cli("extract", tmp_path / "saved", "--text", TEXT)
    assert (refused.code, refused.out) == (1, "")
    assert "--trust-remote-code" in refused.err
    assert json.loads(cli("extract", tmp_path / "saved", "--text", TEXT, "--trust-remote-code").out) == hers(TEXT)
    mistake = cli("extract", tmp_path / "saved", "--text", TEXT, "--trust-remote-code", "--unconstrained")
    assert (mistake.code, "has no option" in mistake.err) == (1, True)


def test_a_subclass_with_its_own_attention_travels_in_the_checkpoint(cli, rose, rose_checkpoint, tmp_path, her_model):
    model = her_model.HerRose.from_pretrained(rose_checkpoint)
    hers = model.pipeline_class(model, rose.tokenizer)
    hers.save_pretrained(tmp_path / "saved")
    assert "--trust-remote-code" in cli("extract", tmp_path / "saved", "--text", TEXT).err
    found = json.loads(cli("extract", tmp_path / "saved", "--text", TEXT, "--trust-remote-code").out)
    assert found == hers(TEXT) != rose(TEXT)


def test_modules_that_share_a_name_all_travel(rose, rose_checkpoint, tmp_path, monkeypatch):
    for name, code in HER_PACKAGES.items():
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).write_text(code)
    monkeypatch.syspath_prepend(tmp_path / "project")
    model = import_module("second.models.modeling_rose").Second.from_pretrained(rose_checkpoint)
    rolecall.load(model).save_pretrained(tmp_path / "saved")
    command = [sys.executable, "-c", WITHOUT_HER_PACKAGES, TEXT]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == [1, 2, rose(TEXT)]
    assert code_files(tmp_path / "again") == code_files(tmp_path / "saved")


def test_folders_of_one_name_each_run_their_own_code(rose, rose_checkpoint, tmp_path, her_model):
    rose.save_pretrained(tmp_path / "stock/out")
    edit_code(shutil.copytree(tmp_path / "stock/out", tmp_path / "edited/out"), 'prefix = "rose"', 'prefix = "hers"')
    for name in "HerRose", "HerStockRose":
        getattr(her_model, name).from_pretrained(rose_checkpoint).save_pretrained(tmp_path / name / "out")
    folders = "stock", "edited", "HerRose", "HerStockRose"
    models = [AutoModel.from_pretrained(tmp_path / name / "out", trust_remote_code=True) for name in folders]
    assert [model.base_model_prefix for model in models[:2]] == ["rose", "hers"]
    assert [type(model).__name__ for model in models[2:]] == ["HerRose", "HerStockRose"]


@pytest.mark.parametrize("by", ["saving", "training"])
def test_a_new_model_replaces_the_code_in_its_folder_and_no_other_file(
    cli, rose, rose_checkpoint, encoder, cases_folder, tmp_path, her_model, by
):
    rolecall.load(her_model.HerRose.from_pretrained(rose_checkpoint)).save_pretrained(tmp_path)
    if by == "saving":
        rose.save_pretrained(tmp_path)
    else:
        flags = "--backbone", encoder, "--max-steps", 1, "--eval-strategy", "no", "--overwrite"
        assert cli("train", "--dataset", cases_folder, "--output-dir", tmp_path, *flags).code == 0
    assert code_files(tmp_path) == sorted([*code_files(rose_checkpoint), "her_model.py"])
    assert (len(code_files(rose_checkpoint)), (tmp_path / "her_model.py").read_text()) == (4, HER_MODEL)


def test_a_config_or_a_processor_saved_alone_leaves_a_folders_model_its_code(
    rose, rose_checkpoint, tmp_path, her_model
):
    folder = tmp_path / "saved"
    rolecall.load(her_model.HerStockRose.from_pretrained(rose_checkpoint)).save_pretrained(folder)
    edit_code(folder, 'prefix = "rose"', 'prefix = "hers"')
    rolecall.RoseConfig.from_pretrained(rose_checkpoint, trigger_threshold=0.6).save_pretrained(folder)
    rose.processor.save_pretrained(folder)
    model = pipeline("event-extraction", model=folder, trust_remote_code=True).model
    assert (type(model).__name__, model.base_model_prefix) == ("HerStockRose", "hers")
    assert model.config.trigger_threshold == 0.6


def test_a_class_whose_code_cannot_be_saved_is_named(rose_checkpoint, tmp_path, caplog):
    class Local(rolecall.RoseForMultiEventArgExtraction):
        pass

    Local.from_pretrained(rose_checkpoint).save_pretrained(tmp_path)
    assert "Local is saved as RoseForMultiEventArgExtraction" in caplog.text


def test_joined_modules_keep_their_private_names_apart():
    first = '_SIZE = 1\ndef size():\n    return f"{_SIZE}"\n'
    second = "from . import size as other\n_SIZE = 2\nboth = other(), _SIZE\n"
    names = {}
    exec(join_modules("package", {"a.py": first, "b.py": second}), names)
    assert names["both"] == ("1", 2)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("def size(): ...", "size = 2"),
        ("from math import pi", "from cmath import pi"),
        ("def len(row): ...", "size = len([])"),
        ("_SIZE = 1", "from .core import _SIZE"),
    ],
)
def test_modules_that_cannot_be_joined_are_refused(first, second):
    with pytest.raises(rolecall.RolecallError, match=r"only one meaning.*a\.py"):
        join_modules("package", {"a.py": first, "b.py": second})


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


def test_an_import_that_cannot_travel_is_named_at_the_save(rose_checkpoint, tmp_path, monkeypatch, caplog):
    (package := tmp_path / "her_package").mkdir()
    (package / "helper.py").write_text("")
    imports = "from rolecall import RoseForMultiEventArgExtraction as Rose\nfrom . import helper\n"
    (package / "model.py").write_text(f"{imports}class Hers(Rose):\n    pass\n")
    monkeypatch.syspath_prepend(tmp_path)
    import_module("her_package.model").Hers.from_pretrained(rose_checkpoint).save_pretrained(tmp_path / "saved")
    assert "`from . import helper` in model.py imports a whole module" in caplog.text
