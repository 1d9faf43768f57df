import io
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import cases
import pytest
import tiny
import torch
from huggingface_hub import constants

import rolecall
from rolecall.cli import main

ROOT = Path(__file__).parents[1]

# Tiny models gain nothing from threads, and lose much when the cores are busy.
torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def own_cache_of_exports(tmp_path_factory):
    os.environ["HF_ASSETS_CACHE"] = constants.HF_ASSETS_CACHE = str(tmp_path_factory.mktemp("assets"))


@pytest.fixture(scope="session")
def corpora():
    folder = Path(os.environ.get("ROLECALL_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set ROLECALL_TEST_DATA to the folder that holds the public corpora")
    return folder


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run `rolecall ARGS` in this process."""

    def run(*args, stdin=None):
        if stdin is not None:
            data = stdin.encode() if isinstance(stdin, str) else stdin
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data)), encoding="utf-8"))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code or 0, out=out, err=err)

    return run


def run_to_success(*args):
    with pytest.raises(SystemExit) as stop:
        main([str(arg) for arg in args])
    assert not stop.value.code


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return tiny.save_encoder(tmp_path_factory.mktemp("roberta"))


@pytest.fixture(scope="session")
def cases_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    for split in "train", "validation":
        tiny.write(folder / f"{split}.jsonl", cases.TRAINING)
    return folder


@pytest.fixture(scope="session")
def rose_checkpoint(tmp_path_factory, encoder, cases_folder):
    """A tiny RoSE that knows the hard cases by heart. Its window is not the default one."""
    folder = tmp_path_factory.mktemp("rose")
    run_to_success(
        *("train", "--dataset", cases_folder, "--backbone", encoder, "--output-dir", folder),
        *("--set", "max_length=64", "--set", "context_sentences=2", "--set", "max_events_per_trigger=2"),
        *("--max-steps", 800, "--eval-steps", 400, "--learning-rate", 3e-3, "--bf16", "false"),
        *("--join-sentences", 0),
    )
    return folder


@pytest.fixture(scope="session")
def rose(rose_checkpoint):
    return rolecall.load(rose_checkpoint)


@pytest.fixture(scope="session")
def generator(tmp_path_factory):
    return tiny.save_generator(tmp_path_factory.mktemp("t5"))


@pytest.fixture(scope="session")
def noreventgen_checkpoint(tmp_path_factory, generator, cases_folder):
    """A tiny NorEventGen that knows the hard cases by heart. Its input limit is not the default one."""
    folder = tmp_path_factory.mktemp("noreventgen")
    run_to_success(
        *("train", "--model", "noreventgen", "--dataset", cases_folder, "--backbone", generator),
        *("--output-dir", folder, "--set", "max_source_length=48"),
        *("--max-steps", 1500, "--eval-steps", 750, "--learning-rate", 1e-2, "--bf16", "false"),
    )
    return folder


@pytest.fixture(scope="session")
def noreventgen(noreventgen_checkpoint):
    return rolecall.load(noreventgen_checkpoint)


@pytest.fixture(scope="module")  # Playwright holds an event loop while it is open.
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def open_page(browser):
    """Open a file in the browser. The test fails if the page logs an error, opens a dialog or fetches anything."""
    context, faults = browser.new_context(offline=True), []

    def open_file(path):
        page = context.new_page()
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.on("request", lambda request: request.url != path.as_uri() and faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        return page

    yield open_file
    context.close()
    assert faults == []
