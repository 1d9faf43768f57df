"""The reading of a text: what a person would read in it, with a map back to the unchanged text.

The sentence rule, the tokenizers, grounding and labels given as strings all see the reading. In it, a line break always
ends a sentence. Clean text reads as itself.
"""

from .characters import apart_from_emoji, plain_characters
from .lines import running_text
from .markup import without_emphasis, without_entities, without_links, without_tags
from .rewriting import Rewrite

# Tags come twice, since feeds write them as entities.
_STEPS = (
    *(without_tags, without_entities, without_tags),
    *(plain_characters, without_links, without_emphasis, running_text, apart_from_emoji),
)


class TextReading:
    def __init__(self, original: str) -> None:
        self.text = original
        self._rewrites: list[Rewrite] = []
        for step in _STEPS:
            if edits := list(step(self.text)):
                self._rewrites.append(Rewrite(self.text, edits))
                self.text = self._rewrites[-1].text

    def to_original(self, start: int, end: int) -> tuple[int, int]:
        """Return the slice of the unchanged text that a range of the reading came from, without markup at its edges."""
        for rewrite in reversed(self._rewrites):
            start, end = rewrite.backward(start, end)
        return start, end

    def from_original(self, start: int, end: int) -> tuple[int, int]:
        """Return what a slice of the unchanged text became, less white space at its edges. That may be nothing."""
        for rewrite in self._rewrites:
            start, end = rewrite.forward(start, end)
        kept = self.text[start:end].lstrip()
        return end - len(kept), end - len(kept) + len(kept.rstrip())
