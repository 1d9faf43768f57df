"""Uploading to the Hugging Face Hub: a fresh save and nothing else, and never in public unless asked."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi
from transformers.utils import CONFIG_NAME

from .errors import RolecallError


def create_repository(repo_id: str, private: bool | None = None, token: str | bool | None = None) -> str:
    """Return the repository's full id. One that exists keeps its visibility, so a public one needs `private=False`."""
    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private is not False, exist_ok=True).repo_id
    if private is not False and not api.repo_info(repo_id).private:
        raise RolecallError(
            f"The Hub repository {repo_id} is public, so nothing was uploaded. Name another, or make it private. To "
            "publish the model there for everyone, add --hub-private-repo false (in Python, private=False; for a "
            "Trainer, hub_private_repo=False)."
        )
    return repo_id


def publish(
    save: Callable[[str, str], object],
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | bool | None = None,
    **commit: Any,
) -> Any:
    """Upload what `save(folder, repo_id)` writes into an empty folder, as one commit."""
    api, repo_id = HfApi(token=token), create_repository(repo_id, private, token)
    revision = commit.get("revision")
    if revision and not revision.startswith("refs/pr") and not commit.get("create_pr"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        save(folder, repo_id)
        _drop_digests(Path(folder, CONFIG_NAME))
        return api.upload_folder(repo_id=repo_id, folder_path=folder, **commit)


def _drop_digests(config: Path) -> None:
    """A checkpoint that runs its own code from rolecall 0.1.0 saves them among its settings."""
    settings = json.loads(config.read_bytes())
    if settings.pop("training_data", None) is not None:
        config.write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")
