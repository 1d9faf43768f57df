"""What training adds to `Trainer`: validation through the pipeline and the scorer, and per-weight learning rates."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from rolecall_core.errors import RolecallError
from rolecall_core.record import Record

from .calibration import fit_calibration
from .output_folder import saving_to
from .sampler import LikeLengthSampler
from .thinning import thinned
from .validation import Validator, score_names
from .varied_rows import VariedRows


class EventTrainerMixin:
    """For `Trainer` or `Seq2SeqTrainer`. `eval_dataset` is a list of gold records."""

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.data_seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        self.validator = Validator(self)
        names = [*score_names(self.model.config)[0], "selection"]
        if (wanted := (self.args.metric_for_best_model or "selection").removeprefix("eval_")) not in names:
            raise RolecallError(f"validation has no metric {wanted}. It has: {', '.join(names)}.")

    def augment(self: Any, records: Sequence[Record], language: str) -> None:
        """Before training, replace the fixed rows of these training records by rows that vary, if the flags ask."""
        shares = {"swapped": self.args.swap_fillers, "joined": self.args.join_sentences}
        if (thinning := getattr(self.args, "thin_eventless", 1)) > 1 or any(shares.values()):
            rows_of, size = self.processing_class.training_rows, len(thinned(self.train_dataset, thinning))
            self.train_dataset = VariedRows(
                records, rows_of, size, **shares, thinning=thinning, language=language, seed=self.data_seed
            )
            self.add_callback(self.train_dataset)

    def choose_settings(self, fixed: Collection[str]) -> None:
        """Once the weights are final, choose on validation data any setting that is not among the `fixed` ones."""

    def calibrate(self: Any, training: Sequence[Record], fixed: Collection[str]) -> None:
        """Fit to the held-out documents all that holds only for these very weights."""
        config = self.model.config
        config.calibration = fit_calibration(config, self.eval_dataset, self.validator.find_events)

    def check_finite(self: Any) -> None:
        if not all(parameter.isfinite().all() for parameter in self.model.parameters()):
            raise RolecallError(
                f"Training diverged by step {self.state.global_step}: the weights are no longer numbers. "
                f"Try a --learning-rate below {self.args.learning_rate:g}."
            )

    def ordered_parameters(self, model: Any) -> list[tuple[str, Any]]:
        """Return the named weights, in the order in which the optimizer saves their state."""
        return list(model.named_parameters())

    def rate_factor(self, parameter_name: str) -> float:
        """Return a weight's learning rate, as a multiple of `args.learning_rate`."""
        return 1.0

    def evaluate(
        self: Any, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        self.check_finite()
        metrics = self.validator.metrics(self.eval_dataset if eval_dataset is None else eval_dataset, metric_key_prefix)
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def kept_step(self: Any) -> int:
        """Return the step whose weights the model holds once training has ended."""
        return (self.args.load_best_model_at_end and self.state.best_global_step) or self.state.global_step

    def save_model(self: Any, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Put the validation scores of the very weights that are saved on their card."""
        step = self.state.global_step if _internal_call else self.kept_step()
        logged = {
            key: value for entry in self.state.log_history if entry["step"] == step for key, value in entry.items()
        }
        config = self.model.config
        config.probe = None
        config.provenance["scores"] = {
            key: logged[f"eval_{key}"] for key in score_names(config)[0] if f"eval_{key}" in logged
        }
        super().save_model(output_dir, _internal_call)  # type: ignore[misc]

    def _save_checkpoint(self: Any, *args: Any, **kwargs: Any) -> None:
        with saving_to(Path(self.args.output_dir, f"checkpoint-{self.state.global_step}")):
            super()._save_checkpoint(*args, **kwargs)  # type: ignore[misc]

    def _get_train_sampler(self: Any, train_dataset: Any = None) -> Any:
        if self.args.train_sampling_strategy != "group_by_length":
            return super()._get_train_sampler(train_dataset)  # type: ignore[misc]
        rows = self.train_dataset if train_dataset is None else train_dataset
        update = self.args.train_batch_size * self.args.gradient_accumulation_steps * self.args.world_size
        return LikeLengthSampler(rows, update, self.data_seed)

    def create_optimizer(self: Any, model: Any = None) -> Any:
        if self.optimizer is None:
            model = self.model if model is None else model
            decayed = set(self.get_decay_parameter_names(model))
            groups = defaultdict(list)
            for name, parameter in self.ordered_parameters(model):
                if parameter.requires_grad:
                    groups[self.rate_factor(name), name in decayed and parameter.dim() > 1].append(parameter)
            optimizer_class, options = self.get_optimizer_cls_and_kwargs(self.args, model)
            rate, decay = self.args.learning_rate, self.args.weight_decay
            self.optimizer = optimizer_class(
                [
                    {"params": parameters, "lr": rate * factor, "weight_decay": decay * decays}
                    for (factor, decays), parameters in groups.items()
                ],
                **options,
            )
        return self.optimizer
