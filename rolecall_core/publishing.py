"""Uploading to the Hugging Face Hub: a fresh save and nothing else, to a repository that is private unless asked."""

import tempfile
from collections.abc import Callable
from typing import Any

from huggingface_hub import HfApi


def create_repository(repo_id: str, private: bool | None = None, token: str | bool | None = None) -> str:
    """Return the repository's full id. One that exists keeps its visibility."""
    return HfApi(token=token).create_repo(repo_id, private=private is not False, exist_ok=True).repo_id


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
        return api.upload_folder(repo_id=repo_id, folder_path=folder, **commit)
