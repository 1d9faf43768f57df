"""A mock of a chat-completions server on the loopback interface."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from typing import NamedTuple


class Raw(NamedTuple):
    """A whole response. Status 0 drops the connection instead."""

    status: int
    body: object = ""
    headers: tuple = ()


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return Raw(200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})


def event(name, trigger, *arguments, **more):
    return {"type": name, "trigger": trigger, "arguments": [{"role": r, "text": t} for r, t in arguments], **more}


def find_hires(question):
    found = re.findall(r"(\w+) hired (\w+)", question["text"])
    return {
        "events": [event("Hire", "hired", ("Employer", employer), ("Person", person)) for employer, person in found]
    }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        question = json.loads(body["messages"][-1]["content"].partition("\n")[0])
        self.server.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body, **question))
        answer = self.server.answer(question)
        status, content, headers = answer if isinstance(answer, Raw) else completion(json.dumps(answer))
        if status:
            data = (content if isinstance(content, str) else json.dumps(content)).encode()
            self.send_response(status)
            for header in (("Content-Length", len(data)), *headers):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data)

    def do_GET(self):
        self.server.requests.append(SimpleNamespace(path=self.path))
        self.send_error(404)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Set the server's `answer` to a function of the question, which returns the answer's JSON or a `Raw`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answer, server.url = [], find_hires, f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
