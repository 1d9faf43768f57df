"""Run as a script inside a new network namespace: start two Ray nodes, run `rolecall ARGS`, and kill one worker."""

import contextlib
import fcntl
import json
import os
import secrets
import socket
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

SET_INTERFACE_FLAGS, UP = 0x8914, 1
ADDRESS = "127.0.0.1:6379"


def workers():
    found = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            found += [process] * "".join(process.cmdline()).startswith("ray::Worker.write_shard")
    return found


def main(folder, *arguments):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this must run in its own network namespace"
    with socket.socket() as control:
        fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    os.environ |= {"RAY_AUTH_MODE": "token", "RAY_USAGE_STATS_ENABLED": "0"}
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    start = [Path(sys.executable).with_name("ray"), "start", "--block", "--disable-usage-stats", "--num-cpus=1"]
    start += ["--num-gpus=0", "--node-ip-address=127.0.0.1", "--object-store-memory=100000000"]
    with tempfile.TemporaryDirectory(prefix="ray") as scratch:  # short, for the sake of its sockets' names
        os.environ["RAY_TMPDIR"] = scratch
        try:
            head = ["--head", "--port=6379", "--include-dashboard=false", "--max-worker-port=10099"]
            for flags in head, [f"--address={ADDRESS}", "--min-worker-port=10100"]:
                node = subprocess.Popen(
                    start + flags, stdout=subprocess.PIPE, text=True, env=os.environ | {"PYTHONUNBUFFERED": "1"}
                )
                assert any("Ray runtime started" in line for line in node.stdout)
            run = subprocess.Popen([sys.executable, "-m", "rolecall", *arguments, "-o", folder, "--ray", ADDRESS])
            nodes, killed = set(), None
            while run.poll() is None:
                busy = workers()
                with contextlib.suppress(psutil.Error):
                    nodes |= {worker.ppid() for worker in busy}
                if busy and killed is None and any(Path(folder).glob("*.parquet")):
                    busy[0].kill()
                    killed = len(list(Path(folder).glob("*.parquet")))
                time.sleep(0.1)
            print(json.dumps({"status": run.returncode, "nodes": len(nodes), "shards_at_kill": killed}))
        finally:
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    process.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
