"""Training progress on standard error: a line for each validation, and a bar or, in a log file, a line a minute."""

import time
from collections.abc import Mapping
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from transformers import TrainerCallback

SECONDS_BETWEEN_LINES = 60


class ProgressReport(TrainerCallback):
    def __init__(self) -> None:
        console = Console(stderr=True, highlight=False, soft_wrap=True)
        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        self.bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
        self.loss = ""
        self.last_line: float | None = None

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.started, self.first_step = time.monotonic(), state.global_step
        self.task = self.bar.add_task("Training", total=state.max_steps, completed=state.global_step)
        if not args.disable_tqdm:
            self.bar.start()

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.bar.update(self.task, completed=state.global_step)
        is_due = self.last_line is None or time.monotonic() - self.last_line > SECONDS_BETWEEN_LINES
        if is_due and not (self.bar.console.is_terminal or control.should_log or control.should_evaluate):
            self._print(state, "")

    def on_log(self, args: Any, state: Any, control: Any, logs: Mapping[str, float], **kwargs: Any) -> None:
        scores = describe_scores(logs)
        if "loss" in logs:
            self.loss = f"loss {logs['loss']:.3f}, "
        if scores or ("loss" in logs and not control.should_evaluate):
            self._print(state, f"{self.loss}{scores}{', ' * bool(scores)}")
            self.loss = ""

    def _print(self, state: Any, news: str) -> None:
        self.last_line, steps = time.monotonic(), state.global_step - self.first_step
        minutes = (self.last_line - self.started) / max(steps, 1) * (state.max_steps - state.global_step) / 60
        # The first step is far slower than the rest.
        line = f"{news}{minutes:.0f} min left" if steps > 1 or news else "training has begun"
        self.bar.console.print(f"Step {state.global_step}/{state.max_steps}: {line}", markup=False)


def describe_scores(metrics: Mapping[str, float]) -> str:
    scores = {key[5:]: value for key, value in metrics.items() if key.startswith("eval_") and key != "eval_selection"}
    return ", ".join(f"{key} {100 * value:.1f}" for key, value in scores.items())
