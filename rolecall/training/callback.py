"""What a stock `Trainer` needs from rolecall."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from rolecall.scoring.scorer import check_side
from rolecall_core.errors import RolecallError
from rolecall_core.publishing import create_repository
from rolecall_core.schema import follow_schema

from .validation import Validator


class EventCallback(TrainerCallback):
    """Adds F1 on these gold records to each evaluation: `trainer.add_callback(EventCallback(trainer, records))`.

    It also keeps the trainer from uploading to a public repository, unless `hub_private_repo` is False.
    """

    def __init__(self, trainer: Any, records: Iterable[Any]) -> None:
        if trainer.processing_class is None:
            raise RolecallError(
                "The trainer has no tokenizer to read records with. Give it processing_class=processor."
            )
        self.validator, self.gold = Validator(trainer), check_side(records, "record")
        if not self.gold:
            raise RolecallError("There are no records to score. Give EventCallback the validation records.")
        follow_schema(trainer.model.config.schema, self.gold)
        if trainer.args.push_to_hub:
            self.on_push_begin(trainer.args, trainer.state, trainer.control)

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: dict[str, float], **kwargs: Any) -> None:
        if any(key.startswith("eval_") for key in metrics):  # Another prefix, such as test, stands for other records.
            scores = self.validator.metrics(self.gold)
            metrics.update(scores)  # `evaluate` returns this dict, and the best checkpoint is chosen from it.
            self.validator.trainer.log(scores)

    def on_push_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if args.process_index == 0:
            repo_id = args.hub_model_id or Path(args.output_dir).absolute().name
            create_repository(repo_id, args.hub_private_repo, args.hub_token)
