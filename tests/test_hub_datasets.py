"""Datasets go to a mock of the Hub on the loopback interface, and come back by their id."""

import base64
import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
from format_samples import ROWS, write_rows

from rolecall.data import read_corpus
from rolecall_core.errors import RolecallError

COMMIT = "1" * 40
SCRIPT = """
import json, rolecall
from rolecall.data import read_corpus
rolecall.load_dataset("rams", "rams").push_to_hub("me/events")
print(json.dumps(read_corpus("me/events").splits))
try:
    read_corpus("me/evnets")
except rolecall.RolecallError as error:
    print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_POST(self):
        body, files = self.rfile.read(int(self.headers["Content-Length"])), self.server.files
        if "/preupload/" in self.path:
            modes = {file["path"]: file["path"].endswith(".parquet") for file in json.loads(body)["files"]}
            answers = [
                {"path": name, "uploadMode": "lfs" if is_large else "regular", "shouldIgnore": False}
                for name, is_large in modes.items()
            ]
            return self.reply({"files": answers})
        if "/lfs/" in self.path:
            [item] = json.loads(body)["objects"]
            return self.reply(
                {"objects": [item | {"actions": {"upload": {"href": f"http://{self.headers['Host']}/"}}}]}
            )
        if "/paths-info/" in self.path:
            return self.reply([])
        if "/commit/" in self.path:
            for line in map(json.loads, body.splitlines()):
                if "path" in (file := line["value"]):
                    files[file["path"]] = self.server.large if "oid" in file else base64.b64decode(file["content"])
        url = f"http://{self.headers['Host']}/datasets/me/events"
        return self.reply({"url": url, "commitUrl": f"{url}/commit/{COMMIT}", "commitOid": COMMIT})

    def do_PUT(self):
        self.server.large = self.rfile.read(int(self.headers["Content-Length"]))
        self.reply({})

    def do_GET(self):
        path, files = unquote(urlsplit(self.path).path), self.server.files
        if "/me/events" not in path:
            return self.reply({}, "RepoNotFound")
        if "/resolve/" in path:
            name = path.split("/", 6)[6]
            self.server.fetched.append(name)
            return self.reply(files[name]) if name in files else self.reply({}, "EntryNotFound")
        if "/tree/" in path:
            listed = {
                name: content for name, content in files.items() if name.startswith(path.partition(COMMIT + "/")[2])
            }
            entries = [{"type": "file", "path": name, "size": len(listed[name]), "oid": COMMIT} for name in listed]
            return self.reply(entries) if entries else self.reply({}, "EntryNotFound")
        return self.reply({"id": "me/events", "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]})

    do_HEAD = do_GET

    def reply(self, content, error=None):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(404 if error else 200)
        headers = {"Content-Length": len(body), "ETag": hashlib.sha1(body).hexdigest(), "X-Repo-Commit": COMMIT}
        for name, value in (headers | ({"X-Error-Code": error} if error else {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def test_pushed_corpus_loads_by_its_id_without_its_code(tmp_path):
    write_rows(tmp_path / "rams/dev.jsonlines", [ROWS["rams"]])
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.files, hub.fetched = {"events.py": b"raise SystemExit"}, []
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path / "home"),
            "HF_TOKEN": "hf_mock",
            "HF_HUB_DISABLE_XET": "1",
        }
        result = subprocess.run(
            [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        hub.shutdown()
    assert result.returncode == 0, result.stderr
    splits, error = result.stdout.splitlines()
    assert json.loads(splits) == read_corpus("rams", tmp_path / "rams").splits
    assert "me/evnets is not a file or a folder, and no Hub dataset" in error
    assert "events.py" not in hub.fetched


@pytest.mark.parametrize("name", ["data/lables", "dta/train.jsonl", "./me/events", "a/b/c"])
def test_mistyped_path_is_not_taken_for_a_hub_id(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr("rolecall.data.download_from_hub")
    (tmp_path / "data").mkdir()
    with pytest.raises(RolecallError, match="is not a file, a folder or a named corpus"):
        read_corpus(name)
