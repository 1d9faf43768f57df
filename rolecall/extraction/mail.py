"""The text of an e-mail: its subject and its body, with those of the messages that it forwards."""

import codecs
import re
from contextlib import suppress
from email import errors, message_from_bytes, policy
from email.headerregistry import HeaderRegistry
from email.message import Message
from email.utils import collapse_rfc2231_value, parsedate_to_datetime
from typing import Any

from w3lib.encoding import html_body_declared_encoding, resolve_encoding

from dataset_scripts.io.files import decode
from dataset_scripts.io.reading import Reading
from rolecall_core.errors import RolecallError

from .blocks import BLOCK_GAP, as_text
from .web_pages import parse_page

LONGEST_HEADER = 100_000  # characters. The parser's time grows with the square of a header's length.

_KEPT_HEADERS = ("date", "from", "to", "cc", "subject")
_NO_CHARSET = (None, "", "us-ascii", "ascii", "unknown-8bit", "x-unknown")  # what mailers write when they do not know
_REMEDY = "Save it again from the mail program, as .eml."
# The parsers of addresses and parameters raise on some malformed ones, so every header is read as plain words.
_PLAIN_HEADER = HeaderRegistry(use_default_map=False)


def read_mail(data: bytes, name: str, reading: Reading) -> dict[str, Any]:
    """Return an unchecked record."""
    return _Mail(name, reading).read(data)


class _Mail:
    def __init__(self, name: str, reading: Reading) -> None:
        self._name, self._reading = name, reading
        self._attachments: list[str] = []

    def read(self, data: bytes) -> dict[str, Any]:
        rules = policy.default.clone(header_factory=self._header)
        try:
            message = message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip(), policy=rules)
            if not any(header in message for header in (*_KEPT_HEADERS, "content-type")):
                raise RolecallError(f"{self._name}: this is no e-mail, as it starts with no mail headers. {_REMEDY}")
            text = self._subject_and_body(message)
        except RecursionError:
            raise RolecallError(f"{self._name}: the message's parts are nested too deeply. {_REMEDY}") from None
        meta: dict[str, Any] = {key: ", ".join(message.get_all(key, [])) for key in _KEPT_HEADERS}
        with suppress(ValueError, OverflowError):
            meta["date"] = parsedate_to_datetime(meta["date"]).isoformat()
        is_spoilt = any("\ufffd" in value for value in meta.values())
        self._reading.note("Messages with a header whose unreadable letters became \ufffd", self._name, is_spoilt)
        self._reading.note('Attachments left unread, and named in "meta"', self._name, len(self._attachments))
        meta["attachments"] = self._attachments
        return {**as_text(text), "meta": {key: value for key, value in meta.items() if value} or None}

    def _header(self, key: str, value: str) -> str:
        if len(value) > LONGEST_HEADER:
            raise RolecallError(f"{self._name}: the {key} header is over {LONGEST_HEADER:,} characters. Shorten it.")
        return " ".join(_PLAIN_HEADER(key, value).split())

    def _subject_and_body(self, message: Message) -> str:
        return _joined([message.get("subject", ""), self._body(message)])

    def _body(self, part: Message) -> str:
        kind, parts = part.get_content_type(), part.get_payload() if part.is_multipart() else []
        children = [child for child in parts if isinstance(child, Message)]
        if kind.startswith("multipart/"):
            if not children:
                raise RolecallError(f"{self._name}: the message's parts cannot be found. {_REMEDY}")
            is_cut = any(isinstance(defect, errors.CloseBoundaryNotFoundDefect) for defect in part.defects)
            self._reading.note("Messages that break off before their end", self._name, is_cut)
            if kind != "multipart/alternative":
                return _joined([self._body(child) for child in children])
            text = ""
            for child in sorted(children, key=lambda child: child.get_content_type() != "text/plain"):
                if not text:
                    text = self._body(child)
                else:  # It says the same again, but files may be attached to it alone.
                    self._attachments += [_label(leaf) for leaf in child.walk() if _is_attachment(leaf)]
            return text
        if _is_attachment(part):
            self._attachments.append(_label(part))
            return ""
        return _joined([self._subject_and_body(child) for child in children]) if children else self._text(part)

    def _text(self, part: Message) -> str:
        data: Any = part.get_payload(decode=True)
        if any(isinstance(defect, errors.InvalidBase64LengthDefect) for defect in part.defects):
            raise RolecallError(f"{self._name}: the message's base64 text is damaged. {_REMEDY}")
        is_html, charset = part.get_content_type() == "text/html", part.get_content_charset()
        if charset in _NO_CHARSET:
            declared = html_body_declared_encoding(data) if is_html else None
        else:
            declared = resolve_encoding(charset) or charset
        text = decode(data, f"{self._name}, body", self._reading.encoding, declared)
        if is_html:
            return parse_page(text, self._name, self._reading).text
        text = re.sub(r"\r\n?", "\n", text)
        if _parameter(part, "format") == "flowed":
            text = _unflowed(text, deletes_space=_parameter(part, "delsp") == "yes")
        return text.strip()


def _is_attachment(part: Message) -> bool:
    if part.get_content_maintype() == "multipart":
        return False
    if part.get_content_type() == "message/rfc822":  # The parser does not open one that is encoded.
        return part.get("content-transfer-encoding", "").lower() in ("base64", "quoted-printable")
    return part.get_content_type() not in ("text/plain", "text/html") or part.get_content_disposition() == "attachment"


def _label(part: Message) -> str:
    return part.get_filename() or part.get_content_type()


def _parameter(part: Message, key: str) -> str:
    return collapse_rfc2231_value(part.get_param(key, "")).lower()


def _joined(texts: list[str]) -> str:
    return BLOCK_GAP.join(filter(None, texts))


def _unflowed(text: str, *, deletes_space: bool) -> str:
    """Join the lines that end in a space to the next one of their depth of quotation (RFC 3676, section 4.1)."""
    pieces, open_depth = [], None
    for line in text.split("\n"):
        depth = len(line) - len(line.lstrip(">"))
        words = line[depth:].removeprefix(" ")
        is_signature = words == "-- "
        if depth != open_depth or is_signature:
            pieces.append("\n" + ">" * depth + " " * bool(depth and words))
        open_depth = depth if words.endswith(" ") and not is_signature else None
        pieces.append(words[:-1] if deletes_space and open_depth is not None else words)
    return "".join(pieces)
