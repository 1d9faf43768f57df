"""A text made of blocks that no sentence crosses, such as a page's headings and cells, or a subject and a body."""

from typing import Any

from rolecall_core.markup import BLOCK_END
from rolecall_core.sentences import split_sentences

BLOCK_GAP = f"{BLOCK_END}\n"


def as_text(blocks: str) -> dict[str, Any]:
    """Return `text`, with blank lines between the blocks, and `sentences` too if those could pass for wrapping."""
    text, sentences = blocks.replace(BLOCK_GAP, "\n\n"), split_sentences(blocks)
    return {"text": text} | ({} if sentences == split_sentences(text) else {"sentences": list(map(list, sentences))})
