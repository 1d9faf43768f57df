"""A real two-node cluster. Ray listens on every interface, so it runs only where loopback is the only one."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import cases
import pyarrow.parquet as pq
import pytest
import tiny

ISOLATED = ["unshare", "--map-root-user", "--net"]


def test_two_nodes_give_the_local_spans_though_a_worker_is_killed(cli, rose_checkpoint, tmp_path):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("needs a network namespace")
    texts = [item["text"] for item in cases.CASES.values() if len(item["text"]) < 100]
    source = tiny.write(tmp_path / "in.jsonl", [{"id": n, "text": texts[n % len(texts)]} for n in range(7500)])
    script = Path(__file__).parent.with_name("ray_cluster.py")
    command = [*ISOLATED, sys.executable, script, tmp_path / "cluster", "extract", rose_checkpoint, source]
    result = subprocess.run(command, capture_output=True, text=True, timeout=400)
    assert result.returncode == 0, result.stderr
    run = json.loads(result.stdout.splitlines()[-1])
    assert (run["status"], run["nodes"]) == (0, 2), result.stderr
    assert 0 < run["shards_at_kill"] < 8
    assert "Wrote 7,500 documents" in result.stderr
    cli("extract", rose_checkpoint, source, "-o", tmp_path / "local")
    on_cluster, local = (
        [(row["id"], tiny.spans(row)) for row in pq.read_table(tmp_path / name).to_pylist()]
        for name in ("cluster", "local")
    )
    assert on_cluster == local
    assert [identifier for identifier, _ in local] == list(map(str, range(7500)))
    assert any(spans for _, spans in local)


def test_ray_needs_a_folder_and_its_package(cli, rose_checkpoint, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    command = "extract", rose_checkpoint, "--text", "Hi.", "--ray", "local", "-o"
    assert "a folder" in cli(*command, tmp_path / "a.jsonl").err
    assert ".[ray]" in cli(*command, tmp_path / "events").err
