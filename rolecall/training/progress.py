"""Training progress on standard error: a bar on a terminal, and a line for each validation."""

import time
from collections.abc import Mapping
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from transformers import TrainerCallback


class ProgressReport(TrainerCallback):
    def __init__(self) -> None:
        console = Console(stderr=True, highlight=False, soft_wrap=True)
        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        self.bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
        self.loss = ""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.started, self.first_step = time.monotonic(), state.global_step
        self.task = self.bar.add_task("Training", total=state.max_steps, completed=state.global_step)
        if not args.disable_tqdm:
            self.bar.start()

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.bar.update(self.task, completed=state.global_step)

    def on_log(self, args: Any, state: Any, control: Any, logs: Mapping[str, float], **kwargs: Any) -> None:
        scores = describe_scores(logs)
        if "loss" in logs:
            self.loss = f"loss {logs['loss']:.3f}, "
        if scores or ("loss" in logs and not control.should_evaluate):
            pace = (time.monotonic() - self.started) / max(state.global_step - self.first_step, 1)
            minutes = pace * (state.max_steps - state.global_step) / 60
            line = f"Step {state.global_step}/{state.max_steps}: {self.loss}{scores}{', ' * bool(scores)}"
            self.bar.console.print(f"{line}{minutes:.0f} min left", markup=False)
            self.loss = ""


def describe_scores(metrics: Mapping[str, float]) -> str:
    scores = {key[5:]: value for key, value in metrics.items() if key.startswith("eval_") and key != "eval_selection"}
    return ", ".join(f"{key} {100 * value:.1f}" for key, value in scores.items())
