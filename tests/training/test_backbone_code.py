"""Backbones that run on code of their own. tests/old_backbone is an invented one with the faults of NorT5's."""

import json
import shutil
from importlib import import_module
from pathlib import Path

import mock_hub
import pytest
import tiny
import torch
from conftest import run_to_success
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast

import rolecall
from rolecall_core.mending import supply_old_functions

RECORDS = [
    tiny.record("Acme hired Bo.", ("Hire", "hired", ("Employer", "Acme"), ("Person", "Bo"))),
    tiny.record("Rebels shelled Oslo after long talks.", ("Attack", "shelled", ("Place", "Oslo"))),
    tiny.record("The weather was calm."),
]
TEXTS, EXPECTED = [record["text"] for record in RECORDS], [tiny.spans(record) for record in RECORDS]
STEPS = "--max-steps", 120, "--save-steps", 60, "--eval-steps", 60, "--save-total-limit", 2
FLAGS = "--model", "noreventgen", *STEPS, "--learning-rate", 1e-2, "--bf16", "false", "--set", "max_target_length=32"
# With no rolecall, no backbone folder and an empty cache: from a folder, to the Hub, and from there to a folder.
BARE = """
import json, sys
for name in "rolecall rolecall_core modeling_noreventgen old_backbone".split():
    sys.modules[name] = None
from transformers import pipeline
load = lambda name: pipeline("event-extraction", model=name, trust_remote_code=True)
load(sys.argv[1]).push_to_hub("me/relic")
load("me/relic").save_pretrained("again")
print(json.dumps(load("again")(sys.argv[2:])))
"""
HALVING_ENCODER = """
from transformers import RobertaModel

class Halving(RobertaModel):
    def __init__(self, config):
        super().__init__(config)
        self.embeddings.register_forward_hook(lambda module, inputs, output: output / 2)
"""


def edit_config(folder, **fields):
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))


def marked(source, folder, pattern):
    """Copy a folder, and have one of its modules leave a file beside the copy when it runs."""
    [file] = shutil.copytree(source, folder).glob(pattern)
    file.write_text(f"{file.read_text()}\nopen({str(folder.with_name('ran'))!r}, 'w').close()\n")
    return folder, folder.with_name("ran")


def plain_relic(**fields):
    """The architecture as its own code builds it."""
    supply_old_functions()
    code = import_module("old_backbone.modeling_relic")
    torch.manual_seed(0)
    return code.RelicForConditionalGeneration(code.RelicConfig(**fields)).eval()


@pytest.fixture(scope="module")
def relic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("relic")
    for file in Path(__file__).parents[1].glob("old_backbone/*.py"):
        shutil.copy(file, folder)
    special = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]", "[BOS]", "[EOS]", "[MASK_0]", "[MASK_1]"]
    pieces = dict.fromkeys([*special, *tiny.WORDS, "after", *".:a"])
    words = Tokenizer(models.WordPiece({piece: index for index, piece in enumerate(pieces)}, unk_token="[UNK]"))
    words.pre_tokenizer, words.post_processor = (
        pre_tokenizers.Whitespace(),
        processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1)),
    )
    names = {f"{name}_token": f"[{name.upper()}]" for name in ("unk", "cls", "sep", "pad")}
    PreTrainedTokenizerFast(tokenizer_object=words, **names).save_pretrained(folder)
    weights = plain_relic().state_dict()
    save_file({name: weights[name] for name in weights if name != "scores.weight"}, folder / "model.safetensors")
    classes = {
        "AutoConfig": "configuration_relic.RelicConfig",
        "AutoModelForSeq2SeqLM": "modeling_relic.RelicForConditionalGeneration",
    }
    (folder / "config.json").write_text(json.dumps({"auto_map": classes, "_name_or_path": str(folder)}))
    return folder


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    for split in "train", "validation":
        tiny.write(folder / f"{split}.jsonl", RECORDS)
    return folder


@pytest.fixture(scope="module")
def trained(tmp_path_factory, relic, data):
    """The backbone's folder is gone once training ends."""
    folder = tmp_path_factory.mktemp("trained")
    backbone, out = shutil.copytree(relic, folder / "relic"), folder / "out"
    run_to_success(
        "train", "--dataset", data, "--backbone", backbone, "--output-dir", out, "--trust-remote-code", *FLAGS
    )
    shutil.rmtree(backbone)
    return out


@pytest.mark.parametrize("constrained", [True, False])
def test_it_learns_to_write_records_and_to_end_them(trained, constrained):
    found = rolecall.load(trained, trust_remote_code=True)(TEXTS, constrained=constrained)
    assert [tiny.spans(record) for record in found] == EXPECTED
    assert not any(record.get("invalid") for record in found)


def test_an_intermediate_checkpoint_travels_without_rolecall_and_names_no_path(trained, tmp_path):
    with mock_hub.serve(tmp_path) as hub:
        found = json.loads(hub.run(BARE, trained / "checkpoint-120", *TEXTS).stdout)
    assert [tiny.spans(record) for record in found] == EXPECTED
    files = hub.repos["me/relic"] | {file: file.read_bytes() for file in trained.glob("*.*") if file.is_file()}
    for path in tmp_path.parent, Path.home() / ".cache", "transformers_modules":
        assert [name for name, content in files.items() if str(path).encode() in content] == []


def test_a_new_model_computes_what_the_plain_code_does_also_after_a_save(relic, tmp_path):
    model, processor = rolecall.new_model("noreventgen", relic, RECORDS, trust_remote_code=True)
    batch = processor(RECORDS[0])
    assert (batch["input_ids"][0, [0, -1]].tolist(), batch["labels"][0, [0, -2, -1]].tolist()) == ([1, 2], [7, 8, 6])
    assert model.prepare_decoder_input_ids_from_labels(batch["labels"])[0, 0] == 5
    long = {"input_ids": batch["input_ids"], "decoder_input_ids": torch.arange(40)[None]}  # its table has 16 positions
    expected = plain_relic()(**long).logits
    torch.testing.assert_close(model(**long).logits, expected)
    rolecall.load(model, tokenizer=processor).save_pretrained(tmp_path)
    again = rolecall.load(tmp_path, trust_remote_code=True)
    torch.testing.assert_close(again.model(**long).logits, expected)
    assert again.model.backbone.scores.weight is again.model.backbone.words.weight
    assert again.processor(RECORDS[0])["input_ids"].equal(batch["input_ids"])


def test_the_supplied_softmax_gradient_is_right():
    supply_old_functions()
    scores = torch.randn(3, 5, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(import_module("old_backbone.modeling_relic").Softmax.apply, scores)


def test_a_stopped_run_resumes_to_the_same_weights_and_only_on_the_same_code(cli, trained, relic, data, tmp_path):
    shutil.copytree(trained / "checkpoint-60", tmp_path / "out/checkpoint-60")
    backbone = shutil.copytree(relic, tmp_path / "relic")
    edited, _ = marked(relic, tmp_path / "edited/relic", "modeling_*.py")
    flags = "--dataset", data, "--output-dir", tmp_path / "out", "--trust-remote-code", "--resume-from-checkpoint"
    assert "differs in backbone.own_code" in cli("train", "--backbone", edited, *flags, *FLAGS).err
    assert cli("train", "--backbone", backbone, *flags, *FLAGS).code == 0
    weights = (load_file(folder / "checkpoint-120/model.safetensors") for folder in (trained, tmp_path / "out"))
    torch.testing.assert_close(*weights)


def test_training_without_the_flag_runs_nothing_and_a_recipe_may_give_it(cli, relic, data, tmp_path):
    backbone, ran = marked(relic, tmp_path / "relic", "configuration_*.py")
    recipe = tmp_path / "recipe.yaml"
    flags = {"model": "noreventgen", "dataset": str(data), "backbone": str(backbone), "max_steps": 1}
    flags |= {"eval_strategy": "no", "set": {"max_target_length": 4}, "output_dir": str(tmp_path / "out")}
    recipe.write_text(json.dumps(flags | {"trust_remote_code": False}))
    refused = cli("train", recipe)
    assert (refused.code, "--trust-remote-code" in refused.err) == (1, True)
    with pytest.raises(rolecall.RolecallError, match="trust_remote_code=True"):
        rolecall.new_model("noreventgen", backbone, RECORDS)
    assert not ran.exists()
    recipe.write_text(json.dumps(flags | {"trust_remote_code": True}))
    [row] = json.loads(cli("sweep", recipe, "--split", "validation", "--json").out)
    assert (row["events"], ran.exists()) == (2, True)


def test_carried_code_runs_only_when_trusted(cli, trained, data, tmp_path):
    folder, ran = marked(trained, tmp_path / "model", "configuration_relic_*.py")
    rolecall.load(trained, trust_remote_code=True)  # Trust in one checkpoint is not trust in its namesake.
    for command in ("extract", folder, "--text", TEXTS[0]), ("evaluate", folder, "--dataset", data, "--split", "dev"):
        refused = cli(*command)
        assert (refused.code, "--trust-remote-code" in refused.err) == (1, True)
    model_class = rolecall.NorEventGenForEventGeneration
    for load in rolecall.load, model_class.from_pretrained:
        with pytest.raises(rolecall.RolecallError, match="trust_remote_code=True"):
            load(folder)
    with pytest.raises(rolecall.RolecallError, match="trust_remote_code=True"):
        model_class(rolecall.NorEventGenConfig.from_pretrained(folder))
    assert not ran.exists()
    model = model_class.from_pretrained(folder, trust_remote_code=True)
    assert (tiny.spans(rolecall.load(model)(TEXTS[0])), ran.exists()) == (EXPECTED[0], True)


def test_code_that_is_missing_or_cannot_run_is_named(trained, relic, tmp_path):
    [file] = shutil.copytree(trained, tmp_path / "model").glob("configuration_relic_*.py")
    file.unlink()
    with pytest.raises(rolecall.RolecallError, match=f"lacks {file.name}"):
        rolecall.NorEventGenForEventGeneration.from_pretrained(file.parent, trust_remote_code=True)
    (shutil.copytree(relic, tmp_path / "relic") / "modeling_relic.py").write_text("from torch import long_gone\n")
    with pytest.raises(rolecall.RolecallError, match=r"does not run here.*long_gone"):
        rolecall.new_model("noreventgen", tmp_path / "relic", RECORDS, trust_remote_code=True)


def test_rose_takes_a_backbones_code_too_and_a_later_save_removes_it(encoder, tmp_path):
    backbone, saved = shutil.copytree(encoder, tmp_path / "backbone"), tmp_path / "saved"
    (backbone / "halving.py").write_text(HALVING_ENCODER)
    edit_config(backbone, auto_map={"AutoModel": "halving.Halving"})
    own, processor = rolecall.new_model("rose", backbone, RECORDS, trust_remote_code=True)
    stock, _ = rolecall.new_model("rose", backbone, RECORDS)
    rolecall.load(own, tokenizer=processor).save_pretrained(saved)
    with pytest.raises(rolecall.RolecallError, match="trust_remote_code=True"):
        rolecall.load(saved)
    again, ids = rolecall.load(saved, trust_remote_code=True).model, processor(TEXTS[0])["input_ids"]
    torch.testing.assert_close(again(ids).last_hidden_state, own.eval()(ids).last_hidden_state)
    torch.testing.assert_close(2 * again.backbone.embeddings(ids), stock.eval().backbone.embeddings(ids))
    assert len(list(saved.glob("[Hh]alving_*.py"))) == 2
    stock.save_pretrained(saved)
    assert list(saved.glob("[Hh]alving_*.py")) == []
