"""What training adds to `Trainer`: validation through the pipeline and the scorer, and per-weight learning rates."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from statistics import fmean
from typing import Any

from accelerate.utils import gather_object

from rolecall_core.errors import RolecallError
from rolecall_core.pipeline_base import EventPipeline
from rolecall_core.record import Record
from rolecall_core.scoring import score

from .sampler import LikeLengthSampler

Scores = Mapping[str, Mapping[str, float]]


class EventTrainerMixin:
    """For `Trainer` or `Seq2SeqTrainer`. `eval_dataset` is a list of gold records."""

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.data_seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        names = [*self.score_names()[0], "selection"]
        if (wanted := (self.args.metric_for_best_model or "selection").removeprefix("eval_")) not in names:
            raise RolecallError(f"validation has no metric {wanted}. It has: {', '.join(names)}.")

    def score_names(self) -> tuple[list[str], list[str]]:
        """Return the scores to report, and those among them by which the best checkpoint is chosen."""
        raise NotImplementedError

    def validate(self: Any, gold: Sequence[Record]) -> Scores:
        return self.score_pipeline(gold)

    def augment(self, records: Sequence[Record]) -> None:
        """Before training, replace the fixed rows of these training records by rows that vary, if the model gains."""

    def calibrate(self, fixed: Collection[str]) -> None:
        """Once the weights are final, choose on validation data any setting that is not among the `fixed` ones."""

    def check_finite(self: Any) -> None:
        if not all(parameter.isfinite().all() for parameter in self.model.parameters()):
            raise RolecallError(
                f"Training diverged by step {self.state.global_step}: the weights are no longer numbers. "
                f"Try a --learning-rate below {self.args.learning_rate:g}."
            )

    def rate_factor(self, parameter_name: str) -> float:
        """Return a weight's learning rate, as a multiple of `args.learning_rate`."""
        return 1.0

    def evaluate(
        self: Any, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        self.check_finite()
        found = self.validate(self.eval_dataset if eval_dataset is None else eval_dataset)
        reported, deciding = self.score_names()
        scores = {key: found[key] for key in reported if key in found}
        metrics = {key: values["f1"] for key, values in scores.items()}
        # Where the gold has no arguments, triggers decide. The step breaks ties in favour of the longer trained.
        keys = [key for key in deciding if key in scores and scores[key]["gold"]] or list(scores)
        metrics["selection"] = fmean(metrics[key] for key in keys) + 1e-12 * self.state.global_step
        metrics = {f"{metric_key_prefix}_{key}": value for key, value in metrics.items()}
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
            key: logged[f"eval_{key}"] for key in self.score_names()[0] if f"eval_{key}" in logged
        }
        super().save_model(output_dir, _internal_call)  # type: ignore[misc]

    @cached_property
    def pipeline(self: Any) -> EventPipeline:
        return self.model.pipeline_class(self.model, processor=self.processing_class, device=self.model.device)

    def score_pipeline(self, gold: Sequence[Record], **options: Any) -> Scores:
        return score(gold, self.find_events(gold, **options))

    def find_events(self: Any, gold: Sequence[Record], **options: Any) -> list[Record]:
        """Predict this process's share of the records, and gather all the shares."""
        share = range(self.args.process_index, len(gold), self.args.world_size)
        with _full_precision(self.model):
            predicted = list(zip(share, self.pipeline([gold[index] for index in share], **options), strict=True))
        by_index = dict(gather_object(predicted))
        return [by_index[index] for index in range(len(gold))]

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
            for name, parameter in model.named_parameters():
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


@contextmanager
def _full_precision(model: Any) -> Iterator[None]:
    """Set aside the mixed-precision `forward` that accelerate installs, so that validation matches `evaluate`."""
    mixed = vars(model).pop("forward", None)
    try:
        yield
    finally:
        if mixed is not None:
            model.forward = mixed
