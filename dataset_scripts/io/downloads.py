"""Publishers' files and Hub datasets, fetched once and then read from the Hugging Face cache."""

from collections.abc import Iterable
from pathlib import Path

from dataset_scripts.io.split_folders import SPLIT_OF, SplitFiles
from rolecall_core.errors import RolecallError

_LOCAL_COPY = "Fetch it another way, and name its folder with --data-dir (data_dir= in Python)."


def download(name: str, url: str, *, unpack: bool = False, remedy: str = _LOCAL_COPY) -> Path:
    from datasets import DownloadConfig, DownloadManager

    # Without an ETag to compare, a cached file needs no network.
    manager = DownloadManager(name, download_config=DownloadConfig(use_etag=False), record_checksums=False)
    try:
        path = Path(manager.download_and_extract(url) if unpack else manager.download(url))
    except Exception as error:  # fsspec, aiohttp and tarfile share no narrower class
        raise RolecallError(f"The download of {name} from {url} failed ({_cause(error)}). {remedy}") from None
    if not (path.is_dir() if unpack else _starts_as_data(path)):
        path.unlink()  # or the cache would serve it for ever
        raise RolecallError(f"The download of {name} from {url} failed (the server sent something else). {remedy}")
    return path


def download_splits(name: str, url: str, remedy: str = _LOCAL_COPY) -> SplitFiles:
    """Fetch a file for each split. `url` has {} in the place of train, dev or test."""
    return {SPLIT_OF[split]: [download(name, url.format(split), remedy=remedy)] for split in ("train", "dev", "test")}


def download_from_hub(repository: str, suffixes: Iterable[str]) -> Path:
    """Fetch a Hub dataset's data files. Its code is neither fetched nor run."""
    from huggingface_hub import snapshot_download

    try:
        patterns = [f"*{suffix}" for suffix in suffixes]
        return Path(snapshot_download(repository, repo_type="dataset", allow_patterns=patterns))
    except Exception as error:  # the Hub's errors and its HTTP client's share no narrower class
        raise RolecallError(
            f"{repository} is not a file or a folder, and no Hub dataset of that name could be fetched "
            f"({_cause(error)}). Check the spelling; for a private dataset, run `hf auth login`."
        ) from None


def _starts_as_data(path: Path) -> bool:
    """A proxy or a login page answers with HTML, and calls that success."""
    with path.open("rb") as file:
        return file.read(1024).lstrip()[:1] not in (b"<", b"")


def _cause(error: BaseException) -> str:
    error = error.__cause__ or error
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:120]}"
