import cases
import literal_rose
import pytest
import tiny
import torch
from torch.testing import assert_close
from transformers import AutoConfig, AutoModel, AutoTokenizer

import rolecall
from rolecall import RoseConfig, RoseForMultiEventArgExtraction, RoseProcessor
from rolecall.training.plan import Labelled, Task
from rolecall.training.rose import prepare
from rolecall_core.schema import derive_schema

RECORDS = [
    *cases.CASES.values(),
    tiny.record(
        "Acme hired Bo and Di, and Acme laid off Bo.",
        ("Hire", "hired", ("Employer", "Acme"), ("Person", "Di"), ("Person", "Bo")),
        ("Fire", "laid off", ("Employer", "Acme"), ("Person", ("Bo", 1))),
    ),
]
PAPER = {
    **dict.fromkeys(["tie_prompts", "slot_embeddings", "event_embeddings", "sort_shared_triggers"], False),
    "cross_attention": True,
}
ABLATIONS = ["use_roge", "use_prior", "use_intra_prior", "use_inter_prior", "use_caf", "use_roif"]
SETTINGS = {"default": {}, "paper": PAPER} | {f"without {name[4:]}": {name: False} for name in ABLATIONS}


def untrained(backbone, **settings):
    torch.manual_seed(0)
    return prepare(
        Task(str(backbone), derive_schema(RECORDS), Labelled(RECORDS, [""] * len(RECORDS)), Labelled([], []), settings)
    )


def scrambled(backbone, **settings):
    """Return a model in float64 in which no weight is zero, so that every part has an effect."""
    prepared = untrained(backbone, **settings)
    with torch.no_grad():
        for name, weight in prepared.model.double().eval().named_parameters():
            weight += 0.2 * torch.randn_like(weight)
            if name.endswith(("slot_embeddings.weight", "event_embeddings.weight")):
                weight[0] = 0
    return prepared


@pytest.mark.parametrize("kind", tiny.ENCODERS)
@pytest.mark.parametrize("settings", [{"use_roge": False}, {"cross_attention": True}], ids=["off", "at their start"])
def test_without_its_additions_the_encoder_equals_the_stock_one(tmp_path, kind, settings):
    backbone = tiny.save_encoder(tmp_path, kind)
    texts = ["After long talks, Acme hired Bo and Cy.", "Hi."]
    batch = AutoTokenizer.from_pretrained(backbone)(
        texts, padding=True, return_token_type_ids=False, return_tensors="pt"
    )
    expected = AutoModel.from_pretrained(backbone, attn_implementation="eager")(**batch, output_attentions=True)
    found = untrained(backbone, **settings).model.eval()(**batch, output_attentions=True)
    real = batch["attention_mask"].bool()
    assert_close(found.last_hidden_state[real], expected.last_hidden_state[real])
    for ours, stock in zip(found.attentions, expected.attentions, strict=True):
        assert_close(ours.transpose(1, 2)[real], stock.transpose(1, 2)[real])


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
def test_the_fast_model_equals_the_literal_equations_in_outputs_and_gradients(encoder, settings):
    prepared = scrambled(encoder, trigger_head=False, **settings)
    model, rows = prepared.model, prepared.rows
    batch = prepared.processor.collate(rows)
    output, attentions = model(**batch), model(**batch, output_attentions=True).attentions
    prior, losses = literal_rose.priors(RECORDS, model.config.nodes), []
    for index, row in enumerate(rows):
        starts, ends, loss, matrices = literal_rose.forward(model, row, prior)
        slots, words, length = *starts.shape, len(row["input_ids"])
        assert_close(output.start_logits[index, :slots, :words], starts)
        assert_close(output.end_logits[index, :slots, :words], ends)
        assert_close([layer[index, :, :length, :length] for layer in attentions], matrices)
        losses.append(loss)
    expected = torch.stack(losses).mean()
    assert_close(output.loss.double(), expected, rtol=1e-5, atol=1e-5)
    names, weights = zip(*model.named_parameters(), strict=True)
    found, wanted = (
        dict(zip(names, torch.autograd.grad(loss, weights), strict=True)) for loss in (output.loss, expected)
    )
    assert_close(found, wanted, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", ABLATIONS)
def test_each_ablation_switch_changes_the_logits(encoder, name):
    full, ablated = scrambled(encoder), untrained(encoder, **{name: False}).model.double().eval()
    ablated.load_state_dict(full.model.state_dict(), strict=False)
    batch = full.processor(RECORDS[-1])
    assert not torch.allclose(full.model(**batch).start_logits, ablated(**batch).start_logits)


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
def test_every_parameter_has_a_gradient_by_the_second_step(encoder, settings):
    prepared = untrained(encoder, **settings)
    model, batch = prepared.model.double(), prepared.processor.collate(prepared.rows)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-2)
    for _ in range(2):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    moved = {name for name, weight in model.named_parameters() if weight.grad.abs().max() > 1e-9}
    # As in BERT, a key's bias shifts all of a row's scores alike, so the softmax cancels it.
    assert [name for name, _ in model.named_parameters() if name not in moved and not name.endswith("key.bias")] == []
    if model.config.use_roge and model.config.use_caf:
        assert (model.graph.gat_vectors.grad.abs().amax(1) > 1e-9).all()


def test_a_batch_without_triggers_still_reaches_every_parameter(encoder):
    prepared = untrained(encoder)
    prepared.model(**prepared.processor({"text": "Hi."})).loss.backward()
    assert all(weight.grad is not None and weight.grad.isfinite().all() for weight in prepared.model.parameters())


@pytest.mark.parametrize("settings", [{}, PAPER], ids=["default", "paper"])
def test_padding_and_batch_order_change_nothing(encoder, settings):
    prepared = scrambled(encoder, **settings)
    model, collate, rows = prepared.model, prepared.processor.collate, prepared.rows
    together, backwards = model(**collate(rows)), model(**collate(rows[::-1]))
    alone = [model(**collate([row])) for row in rows]
    for index, output in enumerate(alone):
        for name in "start_logits", "end_logits", "trigger_logits", "type_logits":
            expected = output[name][0]
            region = tuple(map(slice, expected.shape))
            counted = output.trigger_logits[0].isfinite() if name == "type_logits" else ...
            assert_close(together[name][index][region][counted], expected[counted])
            assert_close(backwards[name][-1 - index][region][counted], expected[counted])
    assert_close(together.loss, torch.stack([output.loss for output in alone]).mean())


def test_the_order_of_a_roles_gold_spans_does_not_change_the_loss(encoder):
    prepared = scrambled(encoder, trigger_head=False)
    batch = prepared.processor(cases.CASES["two fillers of a role"])
    assert batch["labels"][0].tolist() == [[1, 1], [3, 3], [5, 5]]
    swapped, misplaced = ({**batch, "labels": batch["labels"][:, order]} for order in ([0, 2, 1], [1, 0, 2]))
    assert prepared.model(**swapped).loss == prepared.model(**batch).loss != prepared.model(**misplaced).loss


def test_roif_weights_are_a_distribution_over_each_slots_tokens(encoder):
    prepared = scrambled(encoder, trigger_head=False)
    batch = prepared.processor(RECORDS)
    weights = prepared.model(**batch, output_attentions=True).roif_weights
    assert_close(weights.sum(-1), torch.ones_like(weights[..., 0]))
    assert (weights * (1 - batch["attention_mask"])[:, None]).sum() == 0


def test_a_model_built_from_a_config_alone_starts_with_gamma_at_a_half_and_no_structural_score(encoder):
    config = RoseConfig.from_backbone(AutoConfig.from_pretrained(encoder), schema=derive_schema(RECORDS))
    model = RoseForMultiEventArgExtraction(config)
    assert model.graph.gamma_logit.sigmoid() == 0.5
    assert [layer.structure is not None for layer in model.attention] == [True, True, False]
    assert not model.attention[0].structure.weight.any()
    assert model(**RoseProcessor(AutoTokenizer.from_pretrained(encoder), config)(RECORDS)).loss.isfinite()


def test_the_trigger_bias_starts_at_the_base_rate(encoder):
    records = [tiny.record("Acme hired Bo.", cases.HIRE)] * 100
    model = prepare(Task(str(encoder), derive_schema(records), Labelled(records, [""] * 100), Labelled([], []))).model
    # Four words make nine spans of up to three words, and one is a trigger.
    assert model.trigger_head.is_trigger.bias.sigmoid().item() == pytest.approx(1 / 9, abs=1e-3)


def test_priors_equal_values_worked_out_by_hand_and_ignore_validation_and_test_labels(cli, encoder, tmp_path):
    text = "Rebels shelled Oslo and Bergen and Bo died."
    train = [
        tiny.record(
            text, ("Attack", "shelled", ("Attacker", "Rebels"), ("Target", "Bo")), ("Die", "died", ("Victim", "Bo"))
        ),
        tiny.record(
            text, ("Attack", "shelled", ("Target", "Oslo"), ("Target", "Bergen")), ("Die", "died", ("Victim", "Bo"))
        ),
    ]
    other = tiny.record(
        text, ("Attack", "shelled", ("Attacker", "Bo")), ("Die", "died", ("Victim", "Bo"), ("Place", "Oslo"))
    )
    for split, records in {"train": train, "dev": [other], "test": [other]}.items():
        tiny.write(tmp_path / "data" / f"{split}.jsonl", records)
    out = tmp_path / "out"
    assert (
        cli("train", "--dataset", tmp_path / "data", "--backbone", encoder, "--output-dir", out, "--max-steps", 2).code
        == 0
    )
    model = rolecall.load(out).model
    assert model.config.nodes == [("Attack", "Attacker"), ("Attack", "Target"), ("Die", "Victim")]
    # One of the two attacks with a Target has an Attacker.
    # One of three Targets is also a Victim, and one of two Victims a Target.
    intra, inter = [[1, 1, 0], [1 / 2, 1, 0], [0, 0, 1]], [[0, 0, 0], [0, 0, 1 / 3], [0, 1 / 2, 0]]
    assert_close(model.graph.priors, torch.tensor([intra, inter]))
