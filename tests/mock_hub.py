"""A mock of the Hugging Face Hub on the loopback interface."""

import base64
import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from huggingface_hub import ModelCard

COMMIT = "1" * 40


class Handler(BaseHTTPRequestHandler):
    @property
    def repo(self):
        return (re.search(r"me/[\w-]+", self.path) or [None])[0]

    def do_POST(self):
        body, repo = self.rfile.read(int(self.headers["Content-Length"])), self.repo
        if self.path.endswith("/repos/create"):
            asked = json.loads(body)
            if asked.get("organization") not in (None, "me"):
                return self.reply({"error": "no rights"}, "Forbidden", 403)
            repo = f"me/{asked['name']}"
            self.server.repos.setdefault(repo, {})
            self.server.private.setdefault(repo, asked.get("private") or asked.get("visibility") == "private")
            repo = "datasets/" * (asked.get("type") == "dataset") + repo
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
        if self.path.endswith("/validate-yaml"):
            data = ModelCard(json.loads(body)["content"]).data
            kinds = [result.dataset_type for result in data.eval_results or ()]
            if not all(re.fullmatch(r"(?:[\w-]+/)?[\w.-]+", kind, re.ASCII) for kind in kinds):
                return self.reply({"errors": [{"message": "dataset.type fails to match the pattern"}]}, "Invalid", 400)
        if "/paths-info/" in self.path:
            return self.reply([])
        if "/commit/" in self.path:
            for line in map(json.loads, body.splitlines()):
                if "path" in (file := line["value"]):
                    content = self.server.large if "oid" in file else base64.b64decode(file["content"])
                    self.server.repos[repo][file["path"]] = content
        url = f"http://{self.headers['Host']}/{repo}"
        return self.reply({"url": url, "commitUrl": f"{url}/commit/{COMMIT}", "commitOid": COMMIT})

    def do_PUT(self):
        self.server.large = self.rfile.read(int(self.headers["Content-Length"]))
        self.reply({})

    def do_GET(self):
        path, files = unquote(urlsplit(self.path).path), self.server.repos.get(self.repo)
        token = self.server.tokens.get(self.repo)
        if files is None or (token and self.headers["Authorization"] != f"Bearer {token}"):
            return self.reply({}, "RepoNotFound")
        revision = (re.search(r"/(?:resolve|tree|revision)/([^/]+)", path) or [None, "main"])[1]
        if self.repo in self.server.branches and revision not in (self.server.branches[self.repo], COMMIT):
            return self.reply({}, "RevisionNotFound")
        if "/resolve/" in path:
            name = path.partition("/resolve/")[2].partition("/")[2]
            self.server.fetched.append(name)
            return self.reply(files[name]) if name in files else self.reply({}, "EntryNotFound")
        if "/tree/" in path:
            folder = path.partition("/tree/")[2].partition("/")[2]
            listed = [name for name in files if name.startswith(folder)]
            entries = [{"type": "file", "path": name, "size": len(files[name]), "oid": COMMIT} for name in listed]
            return self.reply(entries) if entries else self.reply({}, "EntryNotFound")
        siblings, private = [{"rfilename": name} for name in files], self.server.private.get(self.repo, False)
        return self.reply({"id": self.repo, "sha": COMMIT, "private": private, "siblings": siblings})

    do_HEAD = do_GET

    def reply(self, content, error=None, status=404):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status if error else 200)
        headers = {"Content-Length": len(body), "ETag": hashlib.sha1(body).hexdigest(), "X-Repo-Commit": COMMIT}
        for name, value in (headers | ({"X-Error-Code": error} if error else {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serve(folder):
    """Yield the server. Its `run(script, *arguments)` runs Python in `folder`, with this as the only Hub."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(folder / "home"),
            "HF_TOKEN": "hf_mock",
            "HF_HUB_DISABLE_XET": "1",
            "OMP_NUM_THREADS": "1",
        }

        def run(script, *arguments):
            command = [sys.executable, "-c", script, *map(str, arguments)]
            result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
            assert result.returncode == 0, result.stderr
            return result

        hub.repos, hub.private, hub.fetched, hub.run = {}, {}, [], run
        hub.tokens, hub.branches = {}, {}  # for a repository that has one: its only token, and its only branch
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        try:
            yield hub
        finally:
            hub.shutdown()
