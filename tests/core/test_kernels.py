"""The choices of kernel that matter on a GPU, checked without one."""

import pytest
import torch
import torch.nn.functional as F

import rolecall


@pytest.fixture(params=["rose", "noreventgen"])
def train(request, cli, encoder, generator, cases_folder, tmp_path):
    is_rose = request.param == "rose"
    small = ["--backbone", encoder] if is_rose else ["--backbone", generator, "--set", "max_target_length=8"]

    def run():
        flags = "--dataset", cases_folder, "--max-steps", 2, "--output-dir", tmp_path / "out"
        assert cli("train", "--model", request.param, *small, *flags).code == 0
        return tmp_path / "out"

    return run


def test_training_and_loading_ask_the_hub_for_no_kernels(train, monkeypatch):
    asked = []
    monkeypatch.setattr("transformers.modeling_utils.kernelize", lambda model, **_: asked.append(model))
    model = rolecall.load(train()).model.train()
    assert not asked
    type(model).from_pretrained(model.name_or_path, use_kernels=True)
    assert asked


def test_attention_runs_without_cudnn_and_the_setting_is_put_back(train, monkeypatch):
    allowed, attend = [], F.scaled_dot_product_attention

    def watched(*args, **kwargs):
        if torch.is_grad_enabled() or torch.is_inference_mode_enabled():  # which leaves out the probe of a save
            allowed.append(torch.backends.cuda.cudnn_sdp_enabled())
        return attend(*args, **kwargs)

    monkeypatch.setattr(F, "scaled_dot_product_attention", watched)
    rolecall.load(train())("Acme hired Bo.")
    assert set(allowed) == {False}
    assert torch.backends.cuda.cudnn_sdp_enabled()
