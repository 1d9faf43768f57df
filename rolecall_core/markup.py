"""The reading of HTML and Markdown: their text. Signs that only look like markup, as in `p<0.05` or `5*3`, stay."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from html.entities import html5

from .rewriting import Edit
from .words import UNSPACED, word_set

BLOCK_END = "\u2029"  # Unicode's paragraph separator. Unlike a blank line, it is never taken for wrapping.

_BLOCKS = word_set("""
    address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure footer
    form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li main menu nav ol option p pre section summary table
    tbody td tfoot th thead title tr ul
""")
_INLINE = word_set("""
    a abbr b big button cite code del em font i img input ins label link mark meta nobr q small span strike strong sub
    sup time tt u wbr
""")
_TAG = re.compile(
    r"""<(?:(?P<closes>/?)(?P<name>[a-z][\w:.-]*+)
            (?P<attributes>(?:(?:\s++|(?<=["']))[\w:@.-]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]*+))?)*+)\s*+(?P<empty>/?)>
        | (?P<comment>!--) | (?:!doctype|\?xml|!\[if|!\[endif)[^<>]*+> | !\[CDATA\[)
        | (?P<data_end>\]\]>)""",
    re.IGNORECASE | re.VERBOSE,
)
_MENTION = re.compile(r"[a-z] <\w+> [a-z]")  # `removed the <form> tag`
_SETTING = re.compile(r"(?<!\S)[^\s=]++\s*+=\s*+\S*")
_KEEPS_APART = re.compile(
    r".<img|.<sup>[\d\[]|[a-z]</\w+><\w[^<>]*+>[A-Z]", re.DOTALL
)  # from the character before a tag
_UNSHOWN = {"script": "</script\\s*>", "style": "</style\\s*>", "!--": "-->"}  # with what ends them
_SOURCE_BREAK = re.compile(r"(?<![-\xad\n\r])[\n\r]+")  # after a hyphen, a word may go on
_ENTITY = re.compile(r"&(?:amp;){0,2}(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};|nbsp)")
_LINK = re.compile(
    r"""(?:!|(?<![\w\]]))\[(?P<text>(?:[^\[\]]|\[[^\[\]]*+\])*+)\]
        (?:\((?=[^\s()]*?[/\#:]|[a-z][^\s()]*?\.|(?:url|link)\))(?:[^\s()\[]|\([^\s()]*+\))++
             (?:\s+(?:"[^"\[]*+"|'[^'\[]*+'))?\)
         | (?<=[a-z.]\])\[(?:\d*+|[a-z][\w -]++)\](?![\w(]))""",
    re.VERBOSE,
)
_SIGNS = re.compile(r"\\(?P<escaped>[*_`.#+!-])|\*\**|__*|~~|``*")
_IN_WORD = re.compile(rf"[^\W_{UNSPACED}]")
_LONGEST_EMPHASIS = 1000  # characters


def without_tags(text: str) -> Iterator[Edit]:
    if "<" not in text:
        return
    tags = list(_tags(text))
    names = {(tag["name"].lower(), tag["closes"]) for tag, _ in tags if tag["name"]}
    inside: list[Edit] = []  # since the last block tag
    opened = None  # the end of that tag, if it opened a block
    for tag, end in tags:
        name, start = (tag["name"] or "").lower(), tag.start()
        if name != "br" and (name, "/") not in names and _MENTION.match(text, max(start - 2, 0)):
            continue
        if name in _BLOCKS:
            if opened is not None:  # a browser shows these line breaks as spaces
                inside = _with_spaces_for_breaks(text, opened, start, inside)
            yield from (*inside, (start, end, BLOCK_END))
            inside, opened = [], None if tag["closes"] or name in ("pre", "body", "html") else end
        elif name == "br":
            line_break = _SOURCE_BREAK.match(text, end)
            inside.append((start, line_break.end() if line_break else end, "\n"))
        elif (
            not name
            or name in _INLINE
            or end > tag.end()
            or tag["empty"]
            or _is_quoted(tag["attributes"])
            or {(name, ""), (name, "/")} <= names
        ):
            inside.append((start, end, " " if start and _KEEPS_APART.match(text, start - 1) else ""))
    yield from inside


def _tags(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Yield each tag with its end, which for a script, a style or a comment is the end of its content."""
    endings, position, has_data = dict(_UNSHOWN), 0, "<![CDATA[" in text
    while tag := _TAG.search(text, position):
        position, name = tag.end(), (tag["name"] or tag["comment"] or "").lower()
        if name in endings and not tag["closes"] and not tag["empty"]:
            if ending := re.compile(endings[name], re.IGNORECASE).search(text, position):
                position = ending.end()
            else:
                del endings[name]  # no later one ends either
        attributes = tag["attributes"] or ""
        is_comparison = not _is_quoted(attributes) and len(_SETTING.sub("", attributes).split()) > 1  # `a<b and c>d`
        if position > tag.end() or not (is_comparison or tag["comment"] or (tag["data_end"] and not has_data)):
            yield tag, position


def _is_quoted(attributes: str) -> bool:
    return '="' in attributes or "='" in attributes


def _with_spaces_for_breaks(text: str, start: int, end: int, edits: list[Edit]) -> list[Edit]:
    gaps = zip([start, *(edit[1] for edit in edits)], [*(edit[0] for edit in edits), end], strict=True)
    return sorted([*edits, *((*found.span(), " ") for gap in gaps for found in _SOURCE_BREAK.finditer(text, *gap))])


def without_entities(text: str) -> Iterator[Edit]:
    for entity in _ENTITY.finditer(text) if "&" in text else ():
        if entity[1].startswith("#") or entity[1] in html5:
            yield *entity.span(), html.unescape(f"&{entity[1]}")
        elif entity[0].startswith("&amp;"):
            yield entity.start(), entity.start(1), "&"


def without_links(text: str) -> Iterator[Edit]:
    for link in _LINK.finditer(text) if "](" in text or "][" in text else ():
        yield from ((link.start(), link.start("text"), ""), (link.end("text"), link.end(), ""))


def without_emphasis(text: str) -> Iterator[Edit]:
    """Remove signs that pair up around whole words, and the backslashes that escape a sign."""
    edits: list[Edit] = []
    waiting: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for signs in _SIGNS.finditer(text):
        start, end = signs.span()
        if signs["escaped"]:
            edits += [(start, start + 1, "")] * (signs["escaped"] != "." or text[start - 1 : start].isalnum())
            continue
        before, after, openers = text[start - 1 : start], text[end : end + 1], waiting[signs[0][0]]
        if end - start > 3:
            continue
        if (before.strip() and not _IN_WORD.match(after)) or (
            signs[0] == "**" and openers and len(range(*openers[-1])) == 2
        ):
            while openers and start < end and start - openers[-1][1] <= _LONGEST_EMPHASIS:
                first, last = openers.pop()
                count = min(last - first, end - start)
                edits += [(last - count, last, ""), (start, start + count, "")]
                openers += [(first, last - count)] * (count < last - first)
                start += count
        if (
            start == signs.start()
            and after.strip()
            and after != "."
            and not _IN_WORD.match(before)
            and before not in (")", "]", "/")
        ):
            openers.append((start, end))
    yield from sorted(edits)
