"""Training in two real processes, with accumulated gradients, and after a kill."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import cases
import pytest
import tiny
import torch
from torch.testing import assert_close

import rolecall

EXAMPLES = Path(__file__).parents[2] / "examples"
ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
PLAIN_SGD = "--optim", "sgd", "--max-grad-norm", 0, "--warmup-steps", 0, "--bf16", "false", "--use-cpu"
# examples/train.py, after which each process writes down its own weights.
WATCHED = """
import os, runpy, torch
from rolecall.training import run
save = run.save_finished

def watch(trainer, folder, **options):
    torch.save(trainer.model.state_dict(), f"{folder}.rank{os.environ['RANK']}")
    save(trainer, folder, **options)

run.save_finished = watch
runpy.run_path(os.environ["SCRIPT"], run_name="__main__")
"""


def weights(folder):
    return rolecall.load(folder, device="cpu").model.state_dict()


def launch(tmp_path, config, options, arguments):
    (tmp_path / "watched.py").write_text(WATCHED)
    launcher = sys.executable, "-m", "accelerate.commands.launch", "--config_file", EXAMPLES / "accelerate" / config
    command = [*launcher, "--main_process_ip", "127.0.0.1", *options, tmp_path / "watched.py", *arguments]
    environment = ENVIRONMENT | {"SCRIPT": str(EXAMPLES / "train.py")}
    return subprocess.Popen([*map(str, command)], env=environment, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    ("model", "backbone", "config"),
    [("rose", "encoder", "several-gpus.yaml"), ("noreventgen", "generator", "several-machines.yaml")],
)
def test_two_processes_train_and_score_as_one_does(cli, request, tmp_path, model, backbone, config):
    # Four rows of unequal length, one of them without a trigger, so that each process has a batch of one.
    names = ["no event", "one trigger word twice", "plain", "after a clause"]
    training = [cases.CASES[name] for name in names[:2]] + [{"text": "Acme."}] * (model == "rose")
    tiny.write(tmp_path / "data/train.jsonl", training if model == "rose" else [cases.CASES[name] for name in names])
    tiny.write(
        tmp_path / "data/dev.jsonl", [cases.CASES[name] for name in (*names[1:], "two fillers of a role", "plain")]
    )
    recipe = tmp_path / "recipe.yaml"
    fields = {"model": model, "dataset": tmp_path / "data", "backbone": request.getfixturevalue(backbone)}
    fields |= {"max_steps": 30, "eval_steps": 30, "learning_rate": 0.02 if model == "rose" else 0.2}
    recipe.write_text("".join(f"{key}: {value}\n" for key, value in fields.items()))
    plain_rose = "--set", "token_dropout=0", "--new-weights-factor", 1, "--thin-eventless", 1
    flags = [recipe, *PLAIN_SGD, *plain_rose * (model == "rose")]
    split = ["--per-device-train-batch-size", 1, "--gradient-accumulation-steps", 2, "--output-dir", tmp_path / "two"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        options = ["--num_processes", 2, "--main_process_port", free.getsockname()[1]]
    machines = [["--machine_rank", rank] for rank in range(2)] if "machines" in config else [[]]
    launched = [launch(tmp_path, config, [*options, *machine], [*flags, *split]) for machine in machines]
    assert cli("train", *flags, "--per-device-train-batch-size", 4, "--output-dir", tmp_path / "one").code == 0
    errors = [process.communicate(timeout=300)[1] for process in launched]
    assert [process.returncode for process in launched] == [0] * len(launched), errors
    assert "".join(errors).count("Saved the model") == 1
    assert "world_size: 2" in (tmp_path / "two/README.md").read_text()
    assert_close(*(torch.load(tmp_path / f"two.rank{rank}") for rank in range(2)), rtol=0, atol=0)
    assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), rtol=1e-2, atol=1e-3)
    logged = json.loads((tmp_path / "two/config.json").read_text())["provenance"]["scores"]
    given = ["--given-triggers"] * (model == "rose")
    alone = cli("evaluate", tmp_path / "two", "--dataset", tmp_path / "data", "--split", "dev", "--json", *given)
    assert 0 < logged["arg_c"] == json.loads(alone.out)["arg_c"]["f1"]


@pytest.mark.parametrize("flags", [[], ["--activation-checkpointing"]])
def test_roses_accumulated_update_is_that_of_the_larger_batch_even_from_unequal_batches(cli, encoder, tmp_path, flags):
    data = tiny.write(
        tmp_path / "five.jsonl", [cases.CASES[name] for name in ("no event", "plain", "one trigger word twice")]
    )
    common = "train", "--dataset", data, "--backbone", encoder, "--max-steps", 2, "--set", "token_dropout=0", *PLAIN_SGD
    common += "--learning-rate", 0.05, "--set", "cross_attention=true"
    assert cli(*common, "--per-device-train-batch-size", 6, "--output-dir", tmp_path / "whole").code == 0
    parts = "--per-device-train-batch-size", 2, "--gradient-accumulation-steps", 3
    assert cli(*common, *parts, *flags, "--output-dir", tmp_path / "parts").code == 0
    assert_close(weights(tmp_path / "parts"), weights(tmp_path / "whole"))


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(cli, cases_folder, tmp_path):
    backbone = tiny.save_encoder(tmp_path / "backbone", dropout=0.1)
    common = (
        "train",
        "--dataset",
        cases_folder,
        "--backbone",
        backbone,
        "--max-steps",
        90,
        "--eval-steps",
        15,
        "--use-cpu",
    )
    command = [sys.executable, "-m", "rolecall", *map(str, common), "--output-dir", tmp_path / "out"]
    with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (tmp_path / "out/checkpoint-45").exists():
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "out/config.json").exists()
    resume = *common, "--output-dir", tmp_path / "out", "--resume-from-checkpoint"
    assert "differs in learning_rate" in cli(*resume, "--learning-rate", 0.5).err
    assert cli(*resume).code == cli(*common, "--output-dir", tmp_path / "whole").code == 0
    assert_close(weights(tmp_path / "out"), weights(tmp_path / "whole"), rtol=0, atol=0)
