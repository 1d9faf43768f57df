"""`--push-to-hub`. `Trainer` never sees the flag, because it would upload its whole output folder, in public."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub.errors import HFValidationError

from rolecall_core.errors import RolecallError
from rolecall_core.pipeline_base import EventPipeline
from rolecall_core.publishing import create_repository

logger = logging.getLogger("rolecall")

_OPTIONS = {"hub_model_id": "repo_id", "hub_private_repo": "private", "hub_token": "token", "hub_revision": "revision"}


def split_hub_flags(flags: Mapping[str, Any], folder: Path) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """Return the flags for `Trainer`, and the options of `push_to_hub` if there is to be an upload."""
    hub = {name: value for name, value in flags.items() if name.startswith("hub_")}
    if unused := sorted(hub.keys() - _OPTIONS.keys()):
        raise RolecallError(f"--{unused[0].replace('_', '-')} is not supported: only the finished model is uploaded.")
    if "hub_model_id" in hub and not flags.get("push_to_hub"):
        logger.warning("Without --push-to-hub, nothing is uploaded to %s.", hub["hub_model_id"])
    rest = {name: value for name, value in flags.items() if name not in (*hub, "push_to_hub")}
    options = {"repo_id": folder.resolve().name} | {_OPTIONS[name]: value for name, value in hub.items()}
    return rest, options if flags.get("push_to_hub") else None


def check_access(options: Mapping[str, Any]) -> None:
    """Find out before training, and not after it, that the Hub will not take the model."""
    with _explained(
        f"The Hub repository {options['repo_id']} cannot be made", "Check --hub-model-id, and `hf auth login`."
    ):
        create_repository(options["repo_id"], options.get("private"), options.get("token"))


def upload(pipeline: EventPipeline, options: Mapping[str, Any], folder: Path) -> None:
    again = "".join(f", {name}={options[name]!r}" for name in ("private", "revision") if name in options)
    retry = f"rolecall.load({str(folder)!r}).push_to_hub({options['repo_id']!r}{again})"
    with _explained("The model is saved, but its upload failed", f"To try again, in Python: {retry}"):
        logger.info("Uploaded it: %s", pipeline.push_to_hub(**options).commit_url)


@contextmanager
def _explained(what: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # The HTTP client's errors share no base class with the Hub's.
        if not isinstance(error, OSError | HFValidationError) and not type(error).__module__.startswith("httpx"):
            raise
        raise RolecallError(f"{what} ({' '.join(str(error).split())}). {remedy}") from error
