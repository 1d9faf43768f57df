"""A chat-completions endpoint: the only place where text and the key are sent."""

import json
import logging
import os
import threading
from collections import Counter
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx2
import tenacity
from huggingface_hub import InferenceClient, set_client_factory
from huggingface_hub.errors import InferenceTimeoutError
from huggingface_hub.utils._http import default_client_factory

from rolecall_core.errors import RolecallError

logger = logging.getLogger("rolecall")

KEY_VARIABLE = "ROLECALL_API_KEY"
ATTEMPTS, FIRST_WAIT, LONGEST_WAIT, TIMEOUT = 7, 1.0, 120.0, 600.0  # in seconds

_FINISHED = (None, "stop", "eos", "eos_token", "stop_sequence", "end_turn")
_UNAVAILABLE = (429, 502, 503)
_REMEDIES = {
    **dict.fromkeys((401, 402, 403), f"Check your account, and put its key in the variable {KEY_VARIABLE}."),
    **dict.fromkeys((404, 405), "Check --endpoint and --llm."),
    **dict.fromkeys(range(300, 400), "Redirects are not followed. Give the final address as --endpoint."),
    **dict.fromkeys(_UNAVAILABLE, "Repeat the command later, perhaps with a lower --parallel."),
}


class NoAnswerError(Exception):
    """One request failed. Where every request would, a `RolecallError` is raised instead."""


class Endpoint:
    def __init__(self, url: str, model: str, settings: Mapping[str, Any]) -> None:
        """`settings` are further fields of each request."""
        self.url, self.model, self.settings = _check_url(url), model, settings
        self.used: Counter[str] = Counter()  # responses, prompt_tokens and completion_tokens
        self._name = str(self.url.copy_with(query=None))
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise RolecallError(f"{KEY_VARIABLE} holds characters that no key has. Copy the key again.")
        # Without a key of some kind, the client would read the user's Hub token. `_Outgoing` drops this one.
        self._client = InferenceClient(base_url=str(self.url), api_key="unused", timeout=TIMEOUT)
        self._lock, self._stopped, self._was_reached = threading.Lock(), threading.Event(), False
        self._why_stopped = "The run was stopped."

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Replace the session that all of huggingface_hub shares, which follows redirects and looks things up."""
        set_client_factory(
            lambda: httpx2.Client(
                auth=_Outgoing(self.url, self._key),
                event_hooks={"response": [self._received]},
                follow_redirects=False,
                limits=httpx2.Limits(max_connections=None),
                trust_env=self.url.scheme == "https",  # A proxy could read plain HTTP.
            )
        )
        try:
            yield
        finally:
            set_client_factory(default_client_factory)

    def stop(self) -> None:
        """End every wait, and send nothing more."""
        self._stopped.set()

    def ask(self, messages: list[dict[str, str]], shape: Mapping[str, Any]) -> str:
        """Return the text of a complete answer. `shape` is its JSON schema."""
        answer_format = {"type": "json_schema", "json_schema": {"name": "labels", "strict": True, "schema": shape}}
        fields = {"response_format": answer_format, **self.settings, "model": self.model}
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(self._may_pass),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=_wait,
            sleep=tenacity.sleep_using_event(self._stopped),
            before_sleep=self._announce_wait,
            reraise=True,
        )
        try:
            return self._content(retrying(self._send, messages, fields))
        except (httpx2.HTTPError, InferenceTimeoutError) as error:
            is_down = _cannot_connect(error)
            remedy = "Check --endpoint, and that its server runs." if is_down else _REMEDIES.get(_status(error))
            if remedy is None:
                raise NoAnswerError(f"the endpoint {self._describe(error)}") from None
            self._why_stopped = f"{self._name} {self._describe(error)}. {remedy}"
            self.stop()
            raise RolecallError(self._why_stopped) from None

    def quote(self, text: str) -> str:
        """Return the start of something that the server sent, fit to print. An error may repeat the key."""
        text = text.replace(json.dumps(self._key)[1:-1], "***").replace(self._key, "***") if self._key else text
        text = "".join(filter(str.isprintable, " ".join(text[:2000].split())))
        return text[:300] + "..." * (len(text) > 300)

    def _send(self, messages: list[Any], fields: dict[str, Any]) -> Any:
        if self._stopped.is_set():
            raise RolecallError(self._why_stopped)
        try:
            return self._client.chat_completion(messages, extra_body={_Outgoing.VERBATIM: fields})
        except ValueError, TypeError, RecursionError:
            raise NoAnswerError("the response is not a chat completion") from None

    def _received(self, response: httpx2.Response) -> None:
        self._was_reached = True
        if not response.is_success:  # The client would take a redirect for an answer.
            response.read()
            response.raise_for_status()

    def _content(self, response: Any) -> str:
        usage = response.get("usage") if isinstance(response.get("usage"), dict) else {}
        counts = {key: usage[key] for key in ("prompt_tokens", "completion_tokens") if type(usage.get(key)) is int}
        with self._lock:
            self.used.update(counts, responses=1)
        # As a dict, a choice lacks the fields that the client does not know, such as `refusal`.
        match response.choices[0] if isinstance(response.choices, list) and response.choices else None:
            case object(finish_reason="length"):
                raise NoAnswerError("the answer was cut off. Raise the limit, as in --set max_tokens=8000")
            case object(message=object(refusal=str(refusal))) if refusal:
                raise NoAnswerError(f"the model refused: {self.quote(refusal)}")
            case object(finish_reason=reason) if reason not in _FINISHED:
                raise NoAnswerError(f"the answer ended with the reason {self.quote(str(reason))}")
            case object(message=object(content=str(content))):
                return content
        error = self.quote(str(response.get("error") or ""))
        raise NoAnswerError(f"the response holds no answer{f': {error}' * bool(error)}")

    def _may_pass(self, error: BaseException) -> bool:
        if _cannot_connect(error):
            return self._was_reached  # or else the address is probably wrong
        status = _status(error)
        return status in (408, 429) or status >= 500 or isinstance(error, httpx2.TransportError | InferenceTimeoutError)

    def _announce_wait(self, state: Any) -> None:
        error = state.outcome.exception()
        logger.warning("The endpoint %s. Trying again in %.0f s.", self._describe(error), state.upcoming_sleep)

    def _describe(self, error: BaseException) -> str:
        if isinstance(error, httpx2.HTTPStatusError):
            body = self.quote(error.response.text)
            return f"answered with status {error.response.status_code}{f' ({body})' * bool(body)}"
        if isinstance(error, InferenceTimeoutError):
            return "did not answer in time"
        return f"gave no response ({self.quote(str(error))})"


class _Outgoing(httpx2.Auth):
    """Has the last word on each request that huggingface_hub makes."""

    # The client rewrites a JSON schema for one server's dialect, and a model's name if it looks like an address.
    VERBATIM = "rolecall_verbatim"

    def __init__(self, url: httpx2.URL, key: str) -> None:
        self._url, self._headers = url, {"Authorization": f"Bearer {key}"} if key else {}

    def auth_flow(self, request: httpx2.Request) -> Generator[httpx2.Request, httpx2.Response]:
        if request.method != "POST" or request.url != self._url:
            raise httpx2.RequestError("Only the endpoint is contacted.")
        body = json.loads(request.content)
        body |= body.pop(self.VERBATIM)
        headers = {"User-Agent": "rolecall", **self._headers}
        yield httpx2.Request("POST", self._url, json=body, headers=headers, extensions=request.extensions)


def _check_url(given: str) -> httpx2.URL:
    """Return the address of the chat completions. The client would take anything but a URL for a model on the Hub."""
    try:
        url = httpx2.URL(given.strip())
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise RolecallError("--endpoint must be a whole address, such as http://localhost:8080/v1.")
    if url.userinfo:
        raise RolecallError(f"Leave the name and password out of --endpoint. A key goes in {KEY_VARIABLE}.")
    base = url.path.rstrip("/").removesuffix("/chat/completions") if url.path != "/" else "/v1"
    return url.copy_with(path=f"{base}/chat/completions", fragment=None)


def _cannot_connect(error: BaseException) -> bool:
    return isinstance(error, httpx2.ConnectError | httpx2.ProxyError) or isinstance(
        error.__cause__, httpx2.ConnectTimeout
    )


def _status(error: BaseException) -> int:
    return error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else 0


def _wait(state: Any) -> float:
    """Wait twice as long each time, or for as many seconds as the server asks."""
    error = state.outcome.exception()
    asked = error.response.headers.get("Retry-After", "") if _status(error) else ""
    usual = tenacity.wait_exponential(FIRST_WAIT) + tenacity.wait_random(0, FIRST_WAIT)
    return min(max(usual(state), float(asked) if asked.isdecimal() else 0), LONGEST_WAIT)
