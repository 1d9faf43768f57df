"""The text of a web page. Only its structure decides what is left out, and in doubt text is kept."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_body_declared_encoding, read_bom

from dataset_scripts.io.files import decode
from dataset_scripts.io.reading import Reading
from rolecall_core.errors import RolecallError
from rolecall_core.words import word_set

from .blocks import BLOCK_GAP, as_text

DEEPEST = 10_000  # open elements. The parser searches them at each tag.

_NEVER_SHOWN = word_set("script style template title iframe noembed noframes audio video canvas datalist rp rt")
_BLOCKS = word_set(
    """
    address article aside blockquote caption center dd details dialog dir div dl dt fieldset figcaption figure footer
    form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol option p pre section summary table td textarea th
    tr ul
"""
)
_GAPS = {"br": "\n", "img": " ", "button": " ", "input": " "}
_NEED_NO_END = word_set("a area br col dd dt hr img input li link meta option p source tbody td th tr wbr")
_TAG = re.compile(r"<(/?)([a-zA-Z][\w:-]*+)(?:[^<>]*+(?<!/)>)")

# As in WAI-ARIA, a header or a footer is the site's unless it lies in a part of the page.
_PARTS = ":is(article, main, section, aside, blockquote, figure, [role=main], [role=article])"
_SITE_HEADERS = f":is(header, [role=banner]):not({_PARTS} *)"
_SURROUNDINGS = f"""
    nav, menu, select, svg, noscript, dialog:not([open]), [role=navigation], [role=menu], [role=menubar], [role=search],
    :is(footer, [role=contentinfo]):not({_PARTS} *), [hidden]:not([hidden=until-found]),
    [style*="display:none" i], [style*="display: none" i]
"""
_SHORTEST_BODY = 200  # characters


class Page(NamedTuple):
    text: str
    title: str


def read_page(data: bytes, name: str, reading: Reading) -> dict[str, Any]:
    """Return an unchecked record."""
    declared = read_bom(data)[0] or html_body_declared_encoding(data)
    page = parse_page(decode(data, name, reading.encoding, declared), name, reading)
    reading.note("Pages with no text, such as those that a script fills in", name, not page.text)
    return {**as_text(page.text), "meta": {"title": page.title} if page.title else None}


def parse_page(html: str, name: str, reading: Reading) -> Page:
    _check_depth(html, name)
    tree = LexborHTMLParser(html)
    pieces, stretches = _pieces(tree)
    prose = stretches.pop().prose
    reached, kept = 0, []
    for start, end, size in sorted(stretches):
        # A tag that was never closed, or a page that a script unhides, puts the body itself in such an element.
        if start >= reached and size < max(_SHORTEST_BODY, prose / 2):
            kept += pieces[reached:start]
            left_out = " ".join("".join(filter(None, pieces[start:end])).split())
            reading.note("Characters left out in menus, site headers, footers and hidden parts", name, len(left_out))
            reached = end
    blocks = (_tidy("".join(filter(None, run))) for _, run in groupby(kept + pieces[reached:], lambda p: p is None))
    title = tree.css_first("title:not(svg *)")
    return Page(BLOCK_GAP.join(filter(None, blocks)), " ".join(title.text().split()) if title else "")


class _Stretch(NamedTuple):
    start: int  # among the pieces
    end: int
    prose: int  # its characters outside links


def _pieces(tree: LexborHTMLParser) -> tuple[list[str | None], list[_Stretch]]:
    """Return the text, with None at each edge of a block, and the stretches that surround the body. The last is all."""
    surroundings = _surroundings(tree)
    pieces: list[str | None] = []
    opened: list[tuple[int, int]] = []  # for each open stretch, its start and the prose before it
    stretches, inside, prose = [], Counter[str](), 0
    for node, is_start in _walk(tree.root):
        tag = node.tag or ""
        if node.is_text_node:
            text = node.text_content or ""
            pieces.append(text if inside["pre"] else re.sub(r"[\t\n\f\r]", " ", text))
            prose += 0 if inside["a"] else len(text.strip())
            continue
        inside[tag] += 1 if is_start else -1
        if not is_start and node.mem_id in surroundings:
            start, before = opened.pop()
            stretches.append(_Stretch(start, len(pieces), prose - before))
        if tag in _BLOCKS:
            pieces.append(None)
        elif tag in _GAPS and (is_start or tag != "br"):
            pieces.append(_GAPS[tag])
        if is_start and node.mem_id in surroundings:
            opened.append((len(pieces), prose))
    return pieces, [*stretches, _Stretch(0, len(pieces), prose)]


def _surroundings(tree: LexborHTMLParser) -> set[int]:
    """A header with a heading may hold the article's headline, unless the page has its `h1` elsewhere."""

    def find(selector: str) -> set[int]:
        return {node.mem_id for node in tree.css(selector)}

    headers = find(_SITE_HEADERS)
    if not find("h1") - find(f"{_SITE_HEADERS} h1"):
        headers -= find(f"{_SITE_HEADERS}:has(h1, h2, h3)")
    return (headers | find(_SURROUNDINGS)) - find("html, body, main")


def _walk(root: LexborNode | None) -> Iterator[tuple[LexborNode, bool]]:
    """Yield each text, and each element at its start (True) and at its end."""
    waiting = [(root, True)] if root else []
    while waiting:
        node, is_start = waiting.pop()
        if is_start and node.next is not None:
            waiting.append((node.next, True))
        if node.is_text_node or not is_start:
            yield node, is_start
        elif node.is_element_node and node.tag not in _NEVER_SHOWN:
            yield node, True
            waiting.append((node, False))
            if node.first_child is not None:
                waiting.append((node.first_child, True))


def _tidy(block: str) -> str:
    lines = (re.sub(r"[ \t]+", " ", line).strip() for line in block.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _check_depth(html: str, name: str) -> None:
    unclosed, depth = Counter[str](), 0
    for tag in _TAG.finditer(html):
        element, step = tag[2].lower(), -1 if tag[1] else 1
        if element not in _NEED_NO_END and unclosed[element] + step >= 0:
            unclosed[element] += step
            depth += step
            if depth > DEEPEST:
                raise RolecallError(
                    f"{name}: the HTML has over {DEEPEST:,} elements inside each other. Save it as plain text."
                )
