import json
import runpy
from ast import literal_eval
from pathlib import Path
from statistics import fmean, stdev

import cases
import pytest
import tiny

from rolecall.training.recipe import read_recipe

EXAMPLES = Path(__file__).parents[2] / "examples"
RECIPES = sorted((EXAMPLES / "recipes").glob("*.yaml"))


@pytest.fixture
def data(tmp_path):
    for split, names in {"train": list(cases.CASES), "dev": ["plain"], "test": list(cases.CASES)[:5]}.items():
        tiny.write(tmp_path / f"data/{split}.jsonl", [cases.CASES[name] for name in names])
    return tmp_path / "data"


@pytest.fixture
def recipe(tmp_path, data, encoder):
    file = tmp_path / "recipe.yaml"
    lines = [f"Dataset: {data}", f"backbone: {encoder}", "max-steps: 3", "learning_rate: 2e-3", "language: no"]
    lines += [
        "skip_invalid: false",
        "set: {graph_top_k: 3, use_caf: false}",
        "sweep: {given_triggers: true, keys: [arg_i]}",
    ]
    file.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    return file


@pytest.mark.parametrize("path", RECIPES, ids=lambda path: path.stem)
def test_every_recipe_trains_for_two_steps_and_is_scored_on_its_keys(cli, encoder, generator, data, tmp_path, path):
    written = read_recipe(path)
    assert written.paper["departures"] and written.paper["preprocessing"] and "test_events" in written.paper
    is_rose = written.flags["model"] == "rose"
    small = ["--backbone", encoder] if is_rose else ["--backbone", generator, "--set", "max_target_length=8"]
    flags = "--dataset", data, "--max-steps", 2, "--seeds", 1, "--output-dir", tmp_path / "runs", "--json"
    result = cli("sweep", path, *small, *flags)
    assert result.code == 0, result.err
    (row,) = json.loads(result.out)
    assert (list(row["scores"]), row["events"]) == (written.sweep.keys, 6)
    (file,) = tmp_path.glob("runs/*/model/config.json")
    saved = json.loads(file.read_text())
    assert {key: saved[key] for key in written.settings} == written.settings


def test_flags_override_a_recipe(cli, recipe, tmp_path):
    flags = "--set", "graph_top_k=5", "--num_train_epochs", 1, "--output-dir", tmp_path / "out"
    assert cli("train", "--seed", 7, recipe, *flags).code == 0
    saved = json.loads((tmp_path / "out/config.json").read_text())
    settings = saved["provenance"]["settings"]
    assert (saved["graph_top_k"], saved["use_caf"], saved["provenance"]["language"]) == (5, False, "no")
    assert (settings["seed"], settings["learning_rate"], settings["num_train_epochs"]) == (7, 2e-3, 1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learnig_rate: 1", "Did you mean --learning-rate"),
        ("a: [", "line "),
        ("sweep: {seed: 1}", "has no entry seed"),
        ("sweep: {keys: [f1]}", "no score f1"),
        ("sweep: {split: tset}", "no split"),
        ("sweep: {split: train}", "is trained on"),
        ("set: {trigger_head: false}", "given_triggers"),
        ("set: {max_span_words: 0}", "at least 1"),
        ("sweep: {seeds: many}", "whole numbers"),
        ("set: [a]", "`name: value`"),
    ],
)
def test_a_faulty_recipe_is_refused_before_any_training(cli, data, tmp_path, line, message):
    (tmp_path / "bad.yaml").write_text(f"dataset: {data}\n{line}\n")
    result = cli("sweep", tmp_path / "bad.yaml", "--output-dir", tmp_path / "runs")
    assert (result.code, message in result.err, (tmp_path / "runs").exists()) == (1, True, False)


def test_a_sweep_prints_mean_and_deviation_and_skips_only_what_is_unchanged(cli, recipe, data, tmp_path, monkeypatch):
    def sweep(*flags):
        result = cli("sweep", recipe, "--output-dir", tmp_path / "runs", *flags)
        assert result.code == 0, result.err
        return result.out, result.err.count("Saved the model")

    both = "--seeds", 1, 2, "--ablate", "use_roif"
    table, trained = sweep(*both)
    assert (trained, sweep(*both)) == (4, (table, 0))
    scores = [
        json.loads(file.read_text())["scores"]["arg_i"]["f1"] for file in tmp_path.glob("runs/use_roif*/*/scores.json")
    ]
    cells = [cell.strip() for cell in table.splitlines()[3].strip("|").split("|")]
    assert cells == ["use_roif=false", f"{100 * fmean(scores):.1f} ± {100 * stdev(scores):.1f}", "2", "6"]
    assert sweep("--seeds", "1", "--split", "dev")[1] == 0
    table, trained = sweep("--seeds", "1", "--keys", "arg_c_pooled,raw_textee")
    assert (trained, table.split()[3:6], "raw_arg_c_pooled" in table) == (0, ["arg_c_pooled", "|", "raw_trg_i"], True)
    assert sweep("--seeds", "1", "--max-steps", 2)[1] == 1
    tiny.write(data / "train.jsonl", list(cases.CASES.values())[1:])
    assert sweep("--seeds", "1")[1] == 1
    monkeypatch.setattr("rolecall.training.sweep.digest_code", lambda *packages: "edited")
    assert sweep("--seeds", "1")[1] == 1
    assert len(list(tmp_path.glob("runs/*/model/config.json"))) == 7


@pytest.mark.parametrize(("model", "backbone"), [("rose", "encoder"), ("noreventgen", "generator")])
def test_the_stock_trainer_example_learns(model, backbone, request, tmp_path, capsys):
    for split in "train", "dev":
        tiny.write(tmp_path / f"data/{split}.jsonl", [cases.CASES["plain"]])
    main = runpy.run_path(EXAMPLES / "stock_trainer.py")["main"]
    main(model, request.getfixturevalue(backbone), tmp_path / "data", str(tmp_path / "out"), "100", "5e-3")
    assert literal_eval(capsys.readouterr().out.splitlines()[-1])["f1"] == 1
