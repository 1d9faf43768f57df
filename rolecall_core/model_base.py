"""What both models share: their card, their upload, and a probe that tells whether they still compute the same."""

import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor
from transformers.utils import SAFE_WEIGHTS_NAME

from .card import CARD_NAME, is_generated, model_card, own_settings
from .config_base import FORMAT_VERSION
from .errors import RolecallError
from .mending import restore_buffers
from .own_code import trusting
from .processor_base import HUB_OPTIONS
from .publishing import publish
from .standalone import OWN_CODE, SavesCode, write_code

logger = logging.getLogger("rolecall")

PROBE_SIZE, PROBE_TOLERANCE = 16, 1e-3


class EventModel(SavesCode):
    pipeline_class: Any
    config: Any
    _source: tuple[str, dict[str, Any]] | None = None  # where it was loaded from, which is where its tokenizer is
    _as_loaded: tuple[list[float], str] | None = None

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        name = os.fspath(pretrained_model_name_or_path)
        # On a GPU, transformers would fetch compiled code for the activations from the Hub, and fail without a network.
        kwargs.setdefault("use_kernels", kwargs.get("kernel_config") is not None)
        hub = {key: kwargs[key] for key in HUB_OPTIONS if key in kwargs}
        try:
            with trusting((name, hub) if kwargs.get("trust_remote_code") else None):
                loaded = super().from_pretrained(name, *args, **kwargs)  # type: ignore[misc]
        except SafetensorError as error:
            raise unreadable_weights(name, error) from error
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        restore_buffers(model.backbone)
        options = {key: value for key, value in hub.items() if key != "token"}
        model._source = str(Path(name).resolve()) if Path(name).exists() else name, options
        model._as_loaded = model._fingerprint()
        return loaded

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> Any:
        """Also write a model card, unless the folder has one that is not as it was generated."""
        folder, card = Path(save_directory), Path(save_directory, CARD_NAME)
        writes_card = not card.exists() or is_generated(card.read_bytes(), self.config)
        # A caller passes the weights when the model holds only its shard of them, and cannot run alone.
        self._renew_probe(self.probe() if kwargs.get("state_dict") is None else None)
        earlier = _weights_files(folder)
        result = super().save_pretrained(save_directory, *args, **kwargs)
        if kwargs.get("is_main_process", True):
            for file, _ in _weights_files(folder) - earlier:
                _follow_umask(file)
            if writes_card:
                card.write_bytes(model_card(self.config).encode())
        return result

    def save_code(self, folder: Path) -> None:
        model, config, pipeline = write_code(folder, type(self), type(self.config), self.pipeline_class, overwrite=True)
        if code := self.config.backbone.get(OWN_CODE):
            code.write(folder)
        self.config.format_version = FORMAT_VERSION  # only now, so that a config saved alone still fits its folder
        self.config.auto_map = {"AutoConfig": config, "AutoModel": model}
        self.config.custom_pipelines = {"event-extraction": {"impl": pipeline, "pt": ["AutoModel"]}}

    def push_to_hub(self, repo_id: str, *, processor: Any = None, tags: Any = None, **options: Any) -> Any:
        """Upload the weights, config, tokenizer, code and card, to a private repository unless `private=False`."""
        saving = {"max_shard_size": options.pop("max_shard_size")} if "max_shard_size" in options else {}
        if (processor := processor or source_processor(self, options.get("token"))) is None:
            logger.warning("This model came from no checkpoint, so it has no tokenizer: push its processor too.")

        def save(folder: str, full_id: str) -> None:
            self.save_pretrained(folder, **saving)
            if processor is not None:
                processor.save_pretrained(folder)
            Path(folder, CARD_NAME).write_bytes(model_card(self.config, full_id, tags or ()).encode())

        return publish(save, repo_id, **options)

    def probe_outputs(self, input_ids: Tensor) -> list[Tensor]:
        """Run every part of the model on one row of ids, and return numbers that depend on them all."""
        raise NotImplementedError

    def probe(self: Any) -> list[float] | None:
        """Return a few outputs for a fixed input, or None where the weights are too coarse to repeat them."""
        if self.dtype != torch.float32:
            return None
        modes = {module: module.training for module in self.modules()}
        self.eval()
        try:
            with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
                outputs = self.probe_outputs(torch.arange(5, 21, device=self.device)[None])
        finally:
            for module, mode in modes.items():
                module.training = mode
        return [round(value, 5) for output in outputs for value in _spread(output).nan_to_num(0, 0, 0).tolist()]

    def matches_probe(self, found: list[float] | None) -> bool | None:
        """Say whether outputs are those at the last save, or None if that cannot be told."""
        if found is None or (saved := getattr(self.config, "probe", None)) is None:
            return None
        return len(found) == len(saved) and bool(
            np.allclose(found, saved, rtol=0, atol=PROBE_TOLERANCE * np.abs(saved).max())
        )

    def _fingerprint(self: Any) -> tuple[list[float], str]:
        """Differs once any layer is trained or a setting is changed."""
        return self._some_weights(), repr(own_settings(self.config) | {"format_version": None})

    def _some_weights(self: Any) -> list[float]:
        weights = (weight.detach().flatten() for weight in self.parameters() if not weight.is_meta)
        return [value for weight in weights for value in weight[:: weight.numel() // PROBE_SIZE + 1].tolist()]

    def drop_stale_calibration(self, computes_otherwise: bool = False) -> None:
        """A calibration holds only for the weights that it was fitted to. Rounding them is no change."""
        if self.config.calibration:
            now = self._some_weights()
            before = self._as_loaded[0] if self._as_loaded else now
            if computes_otherwise or len(before) != len(now) or not np.allclose(before, now, rtol=2**-7, atol=1e-6):
                self.config.calibration = {}
                logger.warning("The model has changed since it was calibrated, so its scores are now its own again.")

    def _renew_probe(self, found: list[float] | None) -> None:
        matches = self.matches_probe(found)
        has_changed = matches is False or self._as_loaded not in (None, self._fingerprint())
        if has_changed and (provenance := getattr(self.config, "provenance", None)):
            self.config.provenance = provenance | {"scores": {}, "changed": True}
        self.drop_stale_calibration(computes_otherwise=matches is False)
        if not matches:
            self.config.probe = found


def source_processor(model: Any, token: str | bool | None = None) -> Any:
    """Return the processor of the checkpoint from which a model was loaded, or None if there was none."""
    if model._source is None:
        return None
    name, where = model._source
    return model.pipeline_class.processor_class.from_pretrained(name, config=model.config, token=token, **where)


def _weights_files(folder: Path) -> set[tuple[Path, tuple[int, int]]]:
    """An entry changes when its file is written anew."""
    return {(file, (file.stat().st_ino, file.stat().st_mtime_ns)) for file in folder.glob("*.safetensors")}


def _follow_umask(file: Path) -> None:
    """safetensors makes a file that only its owner can read."""
    umask = os.umask(0o077)
    os.umask(umask)
    with suppress(OSError):  # Some file systems have no modes.
        file.chmod(0o666 & ~umask)


def _spread(values: Tensor) -> Tensor:
    return values.flatten()[np.linspace(0, values.numel() - 1, PROBE_SIZE, dtype=int)]


def unreadable_weights(model: str | os.PathLike[str], error: Exception) -> RolecallError:
    return RolecallError(
        f"{Path(model, SAFE_WEIGHTS_NAME)} does not hold weights ({error}). It may be a web page, a Git LFS "
        "pointer or an unfinished download. Copy or download it again."
    )
