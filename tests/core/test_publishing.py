"""Model cards, and models that go to a mock of the Hub and come back."""

import hashlib
import json
import re
import shutil

import cases
import mock_hub
import pytest
import tiny
import torch
from huggingface_hub import ModelCard

import rolecall

SECRET = "Confidential Zeta hired Cy"
PUSH = """
import sys, rolecall
from rolecall.cli import main
from transformers import AutoModel

def train(*flags):
    try:
        main(["train", "--dataset", sys.argv[1], "--backbone", sys.argv[2], "--max-steps=2", "--push-to-hub", *flags])
    except SystemExit as stop:
        print(stop.code)

train("--output-dir", "trained", "--save-steps", "1", "--overwrite", "--run-name", sys.argv[1])
train("--output-dir", "b", "--hub-model-id", "me/open", "--hub-private-repo", "false", "--hub-token", "hf_secret")
train("--output-dir", "refused", "--hub-model-id", "other/model")
AutoModel.from_pretrained(sys.argv[3], trust_remote_code=True).push_to_hub("me/model")
rolecall.load(sys.argv[4]).push_to_hub("me/pipeline")
rolecall.load(sys.argv[3]).model.save_pretrained("trained", push_to_hub=True, repo_id="me/saved")
"""
PULL = """
import json, sys
for name in "rolecall rolecall_core modeling_rose modeling_noreventgen".split():
    sys.modules[name] = None
from transformers import pipeline
pipelines = [pipeline("event-extraction", model=name, trust_remote_code=True) for name in sys.argv[2:]]
print(json.dumps([extract("Acme hired Bo.") for extract in pipelines]))
exec(sys.argv[1])
"""


TO_A_PUBLIC_REPOSITORY = """
import sys, rolecall
from rolecall.cli import main
from transformers import AutoModel, Trainer, TrainingArguments

data, encoder, checkpoint, says_public = sys.argv[1:]
options = {"private": False} if says_public == "True" else {}
extract = rolecall.load(checkpoint)

def command():
    flags = ["--push-to-hub", "--hub-model-id", "me/open", *["--hub-private-repo", "false"] * bool(options)]
    try:
        main(["train", "--dataset", data, "--backbone", encoder, "--max-steps=1", "--output-dir", "out", *flags])
    except SystemExit as stop:
        if stop.code:
            raise ValueError("is public")

def trainer(push_to_hub):
    arguments = TrainingArguments(
        "stock", hub_model_id="me/open", hub_private_repo=options.get("private"), push_to_hub=push_to_hub
    )
    trainer = Trainer(extract.model, arguments, processing_class=extract.processor)
    trainer.add_callback(rolecall.EventCallback(trainer, [{"text": "Hi.", "events": []}]))
    return trainer

for push in (
    lambda: trainer(True),
    lambda: trainer(False).push_to_hub(),
    command,
    lambda: extract.push_to_hub("me/open", **options),
    lambda: extract.model.push_to_hub("me/open", **{"private": True} | options),
    lambda: extract.processor.push_to_hub("me/open", **options),
    lambda: extract.model.config.push_to_hub("me/open", **options),
    lambda: extract.save_pretrained("saved", push_to_hub=True, repo_id="me/open", **options),
    lambda: AutoModel.from_pretrained(checkpoint, trust_remote_code=True).push_to_hub("me/open", **options),
):
    try:
        push()
        print("pushed")
    except ValueError as error:
        print("refused" if "is public" in str(error) else error)
"""
WITH_DIGESTS = """
import rolecall
from huggingface_hub import HfApi
from rolecall.cli import main

rolecall.load("new").push_to_hub("me/new")
rolecall.load("released").push_to_hub("me/released")
rolecall.load("released").model.config.push_to_hub("me/config")
HfApi().upload_folder(repo_id=HfApi().create_repo("me/folder").repo_id, folder_path="new")
main(["evaluate", "me/new", "--dataset", "Rød avis.jsonl", "--json"])
"""
FROM_THE_HUB = """
import rolecall
from transformers import logging, pipeline

logging.set_verbosity_warning()
print(pipeline("event-extraction", model="me/plain", trust_remote_code=True)("Acme hired Bo.")["events"][0]["type"])
for trusted in False, True:
    for options in {"revision": "v2"}, {"token": "hf_hers"}, {"revision": "v2", "token": "hf_hers"}:
        try:
            extract = rolecall.load(f"me/hers-{trusted}", trust_remote_code=trusted, **options)
            print(extract("Acme hired Bo.")["events"][0]["type"])
        except rolecall.RolecallError:
            print("refused")
"""


def snippet(card):
    return re.search(r"```python\n(.*?)```", card, re.DOTALL)[1]


def test_only_the_model_goes_up_in_private_and_it_loads_back_without_rolecall(
    encoder, rose_checkpoint, noreventgen_checkpoint, rose, noreventgen, tmp_path
):
    records = [tiny.record(f"{SECRET} {number}.", ("Hire", "hired", ("Person", "Cy"))) for number in range(10)]
    data = tiny.write(tmp_path / "labels.jsonl", records)
    tiny.write(tmp_path / "trained/predictions.json", records)
    with mock_hub.serve(tmp_path) as hub:
        pushed = hub.run(PUSH, data, encoder, rose_checkpoint, noreventgen_checkpoint)
        usage = snippet(hub.repos["me/model"]["README.md"].decode())
        pulled = hub.run(PULL, usage, "me/model", "me/saved", "me/pipeline", "me/trained")
    assert pushed.stdout.split() == ["0", "0", "1"]
    assert "other/model cannot be made" in pushed.stderr and not (tmp_path / "refused").exists()
    assert hub.private == {f"me/{name}": name != "open" for name in ("trained", "open", "model", "pipeline", "saved")}
    for files in hub.repos.values():
        assert {name for name in files if not name.endswith(".py")} - {"generation_config.json"} == {
            *("README.md", "config.json", "model.safetensors"),
            *("processor_config.json", "tokenizer.json", "tokenizer_config.json"),
        }
        for private in SECRET, str(tmp_path.parent), "hf_secret":
            assert [name for name, content in files.items() if private.encode() in content] == []
    assert 'model="me/model"' in usage
    expected = [pipeline("Acme hired Bo.") for pipeline in (rose, rose, noreventgen)]
    assert json.loads(pulled.stdout.splitlines()[0])[:3] == expected


@pytest.mark.parametrize("says_public", [False, True])
def test_nothing_goes_to_a_public_repository_unless_public_is_asked_for(
    encoder, cases_folder, rose_checkpoint, tmp_path, says_public
):
    with mock_hub.serve(tmp_path) as hub:
        hub.repos["me/open"], hub.private["me/open"] = {"README.md": b"Mine."}, False
        result = hub.run(TO_A_PUBLIC_REPOSITORY, cases_folder, encoder, rose_checkpoint, says_public)
    assert result.stdout.split() == ["pushed" if says_public else "refused"] * 9
    assert (hub.repos["me/open"] == {"README.md": b"Mine."}) != says_public
    assert (tmp_path / "out").exists() == ("Step 1/1" in result.stderr) == says_public
    assert ("--hub-private-repo false" in result.stderr) != says_public


def test_digests_of_the_training_texts_serve_evaluate_in_the_local_folder_and_are_never_uploaded(
    cli, encoder, tmp_path
):
    records = [tiny.record(f"{SECRET} {number}.", ("Hire", "hired", ("Person", "Cy"))) for number in range(20)]
    data, new, released = tiny.write(tmp_path / "Rød avis.jsonl", records), tmp_path / "new", tmp_path / "released"
    assert cli("train", "--dataset", data, "--backbone", encoder, "--output-dir", new, "--max-steps", 1).code == 0
    # Release 0.1.0 kept them in config.json.
    shutil.copytree(new, released, ignore=shutil.ignore_patterns(".cache"))
    digests = {"training_data": rolecall.load(new).model.config.training_data}
    (released / "config.json").write_text(json.dumps(json.loads((new / "config.json").read_text()) | digests))
    rolecall.load(released).save_pretrained(tmp_path / "saved")
    for folder in new, released, tmp_path / "saved":
        assert json.loads(cli("evaluate", folder, "--dataset", data, "--json").out)["trg_c"]["gold"] == 2

    with mock_hub.serve(tmp_path) as hub:
        evaluated = hub.run(WITH_DIGESTS)
    assert "Only the folder that training wrote knows" in evaluated.stderr
    uploaded = b"".join(content for files in hub.repos.values() for content in files.values())
    assert [name for name, files in hub.repos.items() if "config.json" in files] == list(hub.repos)
    for record in records:
        digest = hashlib.sha256(record["text"].encode()).hexdigest()[:12]
        assert digest in json.dumps(digests)
        assert digest.encode() not in uploaded + (tmp_path / "saved/config.json").read_bytes()
    assert digests["training_data"]["fingerprint"].encode() not in uploaded
    result = ModelCard(hub.repos["me/new"]["README.md"].decode()).data.eval_results[0]
    assert (result.dataset_name, result.dataset_type) == ("Rød avis.jsonl", "Rd-avis.jsonl")


def test_a_model_on_the_hub_loads_with_three_warnings_and_by_revision_and_token(rose_checkpoint, tmp_path):
    files = {file.name: file.read_bytes() for file in rose_checkpoint.iterdir() if file.is_file()}
    with mock_hub.serve(tmp_path) as hub:
        hub.repos["me/plain"] = files
        for name in "me/hers-False", "me/hers-True":
            hub.repos[name], hub.tokens[name], hub.branches[name] = files, "hf_hers", "v2"
        result = hub.run(FROM_THE_HUB)
    assert result.stdout.split() == ["Hire", *["refused", "refused", "Hire"] * 2]
    assert result.stderr.count("A new version of the following files was downloaded") == 3


@pytest.mark.parametrize("kind", ["rose", "noreventgen"])
def test_the_card_holds_the_scores_of_evaluate_and_a_snippet_that_runs(kind, request, cli, cases_folder, monkeypatch):
    folder = request.getfixturevalue(f"{kind}_checkpoint")
    card = ModelCard.load(folder / "README.md")
    flags = ["--given-triggers"] * (kind == "rose")
    scores = json.loads(cli("evaluate", folder, "--dataset", cases_folder, "--split", "dev", "--json", *flags).out)
    listed = {result.metric_type: result.metric_value for result in card.data.eval_results}
    assert listed["arg_c"] == pytest.approx(scores["arg_c"]["f1"], abs=1e-4)
    for fact in "world_size: 1", "| Hire | Employer, Person |", cases_folder.name, "denied":
        assert fact in card.text
    monkeypatch.chdir(folder)
    names = {}
    exec(snippet(card.text), names)
    assert names["record"]["text"]


def test_the_card_of_a_model_that_needs_triggers_gives_them_and_keeps_labels_as_text(
    cli, encoder, tmp_path, monkeypatch
):
    data = tiny.write(tmp_path / "a.jsonl", [tiny.record("Acme hired Bo.", ("<b>|x", "hired", ("*Who*", "Bo")))])
    flags = "--set", "trigger_head=false", "--data-credit", "The desk, CC BY 4.0", "--max-steps", 1
    assert cli("train", "--dataset", data, "--backbone", encoder, "--output-dir", tmp_path / "out", *flags).code == 0
    monkeypatch.chdir(tmp_path / "out")
    card, names = ModelCard.load("README.md"), {}
    exec(snippet(card.text), names)
    assert names["record"]["events"][0]["type"] == "<b>|x"
    for fact in r"| \<b\>\|x | \*Who\* |", "The desk, CC BY 4.0", "None were measured":
        assert fact in card.text


def test_scores_leave_the_card_when_the_weights_change_and_an_edited_card_is_kept(rose_checkpoint, tmp_path):
    pipeline, card = rolecall.load(rose_checkpoint), tmp_path / "README.md"
    pipeline.save_pretrained(tmp_path)
    assert "model-index" in card.read_text()
    pipeline.model(**pipeline.processor(cases.ACROSS_SENTENCES)).loss.backward()
    torch.optim.Adam(pipeline.model.parameters(), 1e-3).step()
    pipeline.save_pretrained(tmp_path)
    assert "model-index" not in card.read_text()
    card.write_text("Mine.")
    pipeline.save_pretrained(tmp_path)
    assert card.read_text() == "Mine."


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.trigger_head.types.bias.data.add_(1),
        lambda model: setattr(model.config, "trigger_threshold", 0.9),
        lambda model: model.bfloat16(),
    ],
)
def test_any_change_to_a_loaded_model_takes_the_scores_off_its_card(rose_checkpoint, tmp_path, change):
    model = rolecall.load(rose_checkpoint).model
    change(model)
    model.save_pretrained(tmp_path)
    assert "model-index" not in (tmp_path / "README.md").read_text()


def test_a_card_from_before_a_setting_existed_is_not_taken_for_an_edited_one(rose_checkpoint, tmp_path):
    card = shutil.copytree(rose_checkpoint, tmp_path / "model") / "README.md"
    card.write_text(card.read_text().replace("use_roif: true\n", ""))
    rolecall.load(card.parent).model.bfloat16().save_pretrained(card.parent)
    assert "model-index" not in card.read_text()


def test_training_again_replaces_its_own_card_and_never_the_users_readme(cli, encoder, cases_folder, tmp_path):
    flags = "--dataset", cases_folder, "--backbone", encoder, "--output-dir", tmp_path, "--eval-strategy", "no"
    for steps in 1, 2:
        assert cli("train", *flags, "--max-steps", steps, "--overwrite").code == 0
    assert "max_steps: 2" in (tmp_path / "README.md").read_text()
    (tmp_path / "README.md").write_text("Mine.")
    assert cli("train", *flags, "--max-steps", 3, "--overwrite").code == 0
    assert (tmp_path / "README.md").read_text() == "Mine."
    assert "max_steps: 3" in (tmp_path / "MODEL_CARD.md").read_text()
