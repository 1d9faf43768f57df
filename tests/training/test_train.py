import json
import re
import shutil
from importlib import resources

import cases
import pytest
import tiny
from transformers import AutoModel

import rolecall
from rolecall.cli.demo import DEMOS


@pytest.fixture
def train(cli, encoder, cases_folder, tmp_path):
    def run(*flags, dataset=cases_folder, out=tmp_path / "out"):
        return cli("train", "--dataset", dataset, "--backbone", encoder, "--output-dir", out, "--max_steps", 2, *flags)

    return run


def config(folder):
    return json.loads((folder / "config.json").read_text())


def numbered(count):
    return [tiny.record(f"Acme hired Bo in {year}.", cases.HIRE, id=str(year)) for year in range(count)]


def test_training_reports_on_standard_error_and_stores_what_it_derived(train, tmp_path):
    result = train()
    assert (result.code, result.out) == (0, "")
    assert "are out of reach" in result.err
    assert "Step 2/2: loss" in result.err
    saved = config(tmp_path / "out")
    assert {"type": "Hire", "roles": [{"role": "Employer", "slots": 1}, {"role": "Person", "slots": 2}]} in saved[
        "schema"
    ]
    # Values that equal the class's defaults are written too, so that a later default cannot change this model.
    assert (saved["use_roif"], saved["tie_prompts"], saved["graph_top_k"]) == (True, True, 8)


def test_the_window_follows_how_far_arguments_lie(train, tmp_path):
    for name, item, sentences in ("near", cases.CASES["plain"], 0), ("far", cases.ACROSS_SENTENCES, 2):
        assert train(dataset=tiny.write(tmp_path / f"{name}.jsonl", [item]), out=tmp_path / name).code == 0
        assert config(tmp_path / name)["context_sentences"] == sentences


def test_spans_that_cut_words_are_learnt_where_the_data_has_them(train, tmp_path):
    gold = tiny.record("Acme rehired Bo.", ("Hire", "hired", ("Employer", "Acme"), ("Person", "Bo")))
    result = train("--max-steps", 100, "--learning-rate", 3e-3, dataset=tiny.write(tmp_path / "cut.jsonl", [gold]))
    assert "0 of 1 training events" in result.err
    assert tiny.spans(rolecall.load(tmp_path / "out")(gold["text"])) == tiny.spans(gold)


def test_events_on_one_trigger_that_the_network_cannot_tell_apart_still_get_their_own_arguments(train, tmp_path):
    gold = cases.CASES["two events on one trigger"]
    flags = "--max-steps", 100, "--learning-rate", 3e-3, "--swap-fillers", 0, "--join-sentences", 0
    train(*flags, "--set", "event_embeddings=false", dataset=tiny.write(tmp_path / "shared.jsonl", [gold]))
    pipeline = rolecall.load(tmp_path / "out")
    for given in True, False:
        assert sorted(tiny.spans(pipeline(gold, given_triggers=given))) == tiny.spans(gold)
    pipeline.model.config.sibling_threshold = 1.0
    first, second = tiny.spans(pipeline(gold, given_triggers=True))
    assert first == second


def test_the_best_checkpoint_on_validation_is_kept_and_evaluate_agrees(train, cli, tmp_path):
    # The model learns the rule first, and its one exception later. Validation wants the rule there too.
    rule = [tiny.record(f"{name} hired Bo.", ("Hire", "hired", ("Person", "Bo"))) for name in ("Acme", "Zeta", "Oslo")]
    tiny.write(tmp_path / "data/train.jsonl", [*rule[1:] * 3, tiny.record(rule[0]["text"], ("Hire", "hired"))])
    tiny.write(tmp_path / "data/dev.jsonl", rule[:1])
    flags = "--max-steps", 90, "--eval-steps", 6, "--learning-rate", 3e-3, "--join-sentences", 0
    result = train(*flags, "--set", "trigger_head=false", "--set", "token_dropout=0", dataset=tmp_path / "data")
    scores = [float(found) for found in re.findall(r"^Step .* arg_c ([\d.]+)", result.err, re.MULTILINE)]
    assert max(scores) > scores[-1]
    evaluated = cli("evaluate", tmp_path / "out", "--dataset", tmp_path / "data", "--split", "dev", "--json")
    assert "given the gold triggers" in evaluated.err
    assert 100 * json.loads(evaluated.out)["arg_c"]["f1"] == pytest.approx(max(scores), abs=0.05)


def test_without_a_validation_split_whole_documents_are_held_out_and_evaluate_scores_only_those(train, cli, tmp_path):
    rare = tiny.record("Acme closed.", ("Close", "closed", ("Org", "Acme")), id="rare")
    file = tiny.write(tmp_path / "labels.jsonl", [*numbered(29), rare])
    result = train(dataset=file)
    assert "3 of the 30 documents are held out" in result.err
    assert "on 27 documents" in result.err
    saved = config(tmp_path / "out")
    assert [entry["type"] for entry in saved["schema"]] == ["Close", "Hire"]
    result = cli("evaluate", tmp_path / "out", "--dataset", file, "--json", "-o", tmp_path / "scored")
    assert "only the 3 of its 30 documents" in result.err
    scored = [json.loads(line)["id"] for line in (tmp_path / "scored/gold.jsonl").read_text().splitlines()]
    assert len(scored) == 3 and "rare" not in scored
    grown = tiny.write(tmp_path / "grown.jsonl", [*numbered(35)[::-1], rare])
    assert "only the 3 of its 36 documents" in cli("evaluate", tmp_path / "out", "--dataset", grown).err
    assert "at least 1 of these 1" in cli("evaluate", tmp_path / "out", "--dataset", tiny.write(file, [rare])).err


def test_held_out_labels_do_not_reach_the_priors(train, cli, tmp_path):
    records = numbered(20)
    train(dataset=tiny.write(tmp_path / "a.jsonl", records), out=tmp_path / "a")
    cli("evaluate", tmp_path / "a", "--dataset", tmp_path / "a.jsonl", "-o", tmp_path / "scored")
    held_out = [int(json.loads(line)["id"]) for line in (tmp_path / "scored/gold.jsonl").read_text().splitlines()]
    for index in held_out:
        records[index]["events"][0]["arguments"].pop()
    train(dataset=tiny.write(tmp_path / "b.jsonl", records), out=tmp_path / "b")
    assert len(held_out) == 2
    assert rolecall.load(tmp_path / "b").model.graph.priors[0].tolist() == [[1, 1], [1, 1]]


def test_training_on_validation_too_holds_nothing_out(train):
    result = train("--train-splits", "train,dev")
    assert f"on {2 * len(cases.TRAINING)} documents" in result.err
    assert "last step is kept" in result.err
    assert "Validation F1" not in result.err
    assert ", arg_c" not in result.err


def test_one_seed_gives_one_model(train, tmp_path):
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        assert train("--seed", seed, out=tmp_path / name).code == 0
    a, b, c = ((tmp_path / name / "model.safetensors").read_bytes() for name in "abc")
    assert a == b != c


def test_fillers_are_swapped_sentences_joined_and_word_embeddings_kept_unless_told_otherwise(train, encoder, tmp_path):
    def weights(name, *flags):
        assert train("--max-steps", 4, *flags, out=tmp_path / name).code == 0
        model = rolecall.load(tmp_path / name).model
        return model.get_input_embeddings().weight, model.selector.start

    words = AutoModel.from_pretrained(encoder).get_input_embeddings().weight
    default = weights("default")
    assert default[0].equal(words)
    assert not weights("words", "--train-word-embeddings")[0].equal(words)
    assert not weights("plain", "--swap-fillers", 0)[1].equal(default[1])
    assert not weights("apart", "--join-sentences", 0)[1].equal(default[1])


def test_a_folder_that_is_not_empty_is_left_alone_unless_told(train, tmp_path):
    notes = tiny.write(tmp_path / "out/notes.jsonl", [])
    assert "--overwrite" in train().err
    assert list(notes.parent.iterdir()) == [notes]
    assert train("--overwrite").code == 0
    assert notes.exists()


def test_a_written_schema_can_be_edited_and_trained_with(train, cli, cases_folder, tmp_path):
    schema = tmp_path / "schema.yaml"
    assert cli("inspect", cases_folder, "--write-schema", schema).code == 0
    edited = schema.read_text().replace("Die:\n", "Die:\n  prompt: '{Victim} died'\n") + "no: [Place]\n"
    schema.write_bytes(edited.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "exists" in cli("inspect", cases_folder, "--write-schema", schema).err
    assert train("--schema", schema).code == 0
    saved = config(tmp_path / "out")["schema"]
    assert {"type": "Die", "roles": [{"role": "Victim", "slots": 1}], "prompt": "{Victim} died"} in saved
    assert saved[-1] == {"type": "no", "roles": [{"role": "Place", "slots": 1}]}


def test_a_role_that_the_schema_lacks_stops_training_with_row_role_and_valid_roles(train, tmp_path):
    records = [tiny.record("Bo died.", ("Die", "died", (role, "Bo"))) for role in ("Victim", "Victim", "Vicitm")]
    (tmp_path / "schema.yaml").write_text("Die: [Victim, Place]")
    result = train("--schema", tmp_path / "schema.yaml", dataset=tiny.write(tmp_path / "labels.jsonl", records))
    assert result.code == 1
    assert 'labels.jsonl, line 3: the schema has no role "Vicitm" for Die. Its roles are: Victim, Place.' in result.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--learnig-rate", 1], "Did you mean --learning-rate?"),
        (["--seed", "many"], "invalid int value: 'many'"),
        (["--set", "use_rofi=false"], "Did you mean use_roif?"),
        (["--set", "use_roif=maybe"], "true or false"),
        (["--set", "max_length=4000"], "at most 128 tokens"),
        (["--set", "max_span_words=0"], "at least 1"),
        (["--train-splits", "train,validaton"], "no split"),
        (["--learning-rate", 2e5, "--max-steps", 12], "diverged"),
        (["--learning-rate=-1"], "cannot start"),
        (["--swap-fillers", 40], "between 0 and 1"),
        (["--seed=-1"], "between 0 and"),
        (["--language", "norwgian"], "takes a code"),
        (["--per-device-train-batch-size", 0], "at least 1"),
        (["--eval-steps", 2, "--save-steps", 3], "do not work together"),
        (["--metric-for-best-model", "f1"], "arg_c"),
        (["--resume-from-checkpoint"], "no checkpoint"),
    ],
)
def test_a_wrong_flag_gets_one_message(train, flags, message):
    result = train(*flags)
    assert result.code == 1
    assert message in result.err.splitlines()[-1]


def test_data_without_events_is_refused(train, tmp_path):
    assert "has no events" in train(dataset=tiny.write(tmp_path / "raw.jsonl", [{"text": "Hi."}])).err


def test_raw_text_for_a_model_without_a_trigger_head_says_how_to_give_triggers(train, cli, tmp_path):
    train("--set", "trigger_head=false")
    result = cli("extract", tmp_path / "out", "--text", "Acme hired Bo.")
    assert result.code == 1
    assert "triggers must be given" in result.err
    assert "--given-triggers" in result.err


def test_a_stopped_run_resumes_to_the_same_weights_but_only_with_the_same_data(train, tmp_path):
    flags = "--max-steps", 30, "--save-steps", 10, "--save-total-limit", 9, "--load-best-model-at-end", "false"
    assert train(*flags, out=tmp_path / "whole").code == 0
    shutil.copytree(tmp_path / "whole/checkpoint-10", tmp_path / "out/checkpoint-10")
    assert "--resume-from-checkpoint" in train(*flags).err
    other = tiny.write(tmp_path / "other.jsonl", numbered(3))
    assert "from another run" in train(*flags, "--resume-from-checkpoint", dataset=other).err
    assert train(*flags, "--resume-from-checkpoint").code == 0
    assert (tmp_path / "out/model.safetensors").read_bytes() == (tmp_path / "whole/model.safetensors").read_bytes()
    assert "not empty" in train(*flags, "--resume-from-checkpoint", tmp_path / "whole/checkpoint-10").err


@pytest.mark.parametrize("model", ["rose", "noreventgen"])
def test_the_demo_trains_on_its_sample_and_shows_the_unseen_texts(
    cli, encoder, generator, monkeypatch, tmp_path, model
):
    monkeypatch.chdir(tmp_path)
    backbone = encoder if model == "rose" else generator
    monkeypatch.setitem(DEMOS, model, DEMOS[model]._replace(backbone=str(backbone), epochs=0.2))
    result = cli("demo", "--model", model)
    assert "model-labelled" in result.err
    unseen = (resources.files("rolecall") / f"samples/news_{DEMOS[model].language}_unseen.txt").read_text("utf-8")
    assert all(text[:30] in result.out for text in unseen.splitlines())
    assert unseen[:20] in re.sub("<[^>]*>", "", (tmp_path / "rolecall-demo.html").read_text(encoding="utf-8"))
