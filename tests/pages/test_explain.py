import cases
import pytest
import tiny
import torch

import rolecall

PLAIN = cases.CASES["plain"]


def test_a_slots_weights_are_the_models_own_summed_over_each_word(rose):
    explanation = rolecall.explain(rose, PLAIN["text"], event=1, role="person")
    slot = explanation.slots[0]
    assert (slot.event, slot.role, slot.slot) == (1, "Person", 1)
    assert [PLAIN["text"][word.start : word.end] for word in slot.words] == ["Acme", "hired", "Bo", "."]
    row = rose.processor.training_rows([PLAIN])[-1]
    with torch.no_grad():
        weights = rose.model(**rose.processor.collate([row]), output_attentions=True).roif_weights[0]
    own = weights[row["slot_nodes"].index(explanation.nodes.index(("Hire", "Person")))]
    assert slot.words[2].weight == pytest.approx(own[row["word_starts"][3] : row["word_ends"][3] + 1].sum().item())
    assert (explanation.priors == rose.model.graph.priors.numpy()).all()


def test_the_page_has_the_priors_and_the_weighted_text(cli, rose_checkpoint, open_page, tmp_path):
    record = tiny.record("Acme hired <img src=x> Bo", ("Hire", "hired"), id="b")
    source = tiny.write(tmp_path / "in.jsonl", [{"id": "a", "text": "Hi."}, record])
    assert cli("explain", rose_checkpoint, source, "--id", "b", "-o", tmp_path / "e.html").code == 0
    page = open_page(tmp_path / "e.html")
    assert page.locator(".weights").first.text_content() == record["text"]
    assert "Hire: Employer" in page.locator("svg").first.text_content()
    assert page.locator("svg").count() == 2


def test_what_cannot_be_explained_is_refused(rose, noreventgen):
    with pytest.raises(rolecall.RolecallError, match="event 1 Employer"):
        rolecall.explain(rose, PLAIN["text"], role="Victim")
    with pytest.raises(rolecall.RolecallError, match="Only RoSE"):
        rolecall.explain(noreventgen)
