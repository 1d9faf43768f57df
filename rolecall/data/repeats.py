"""Whether a text repeats another: as a copy, as a passage of it, or as the article around it."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from rolecall_core.reading import TextReading
from rolecall_core.record import Record
from rolecall_core.sentences import read_sentences

# A sentence in more texts than this is boilerplate, and is looked up in only so many, to keep the time linear.
MOST_HOMES = 20
LEAST_QUOTED = 30  # letters and digits. A shorter text, such as "All rights reserved", may stand in any article.


class KnownTexts:
    """Two texts repeat each other if their shared sentences make up half of either."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.sizes: list[int] = []
        self.homes: dict[str, list[int]] = defaultdict(list)
        for number, sentences in enumerate(map(_sentences, records)):
            self.sizes.append(sum(map(len, sentences)))
            for sentence in sentences:
                self.homes[sentence].append(number)

    def __contains__(self, record: Record) -> bool:
        sentences, shared = _sentences(record), Counter[int]()
        for sentence in sentences:
            shared.update(dict.fromkeys(self.homes.get(sentence, [])[:MOST_HOMES], len(sentence)))
        size = sum(map(len, sentences))
        return any(2 * length >= min(size, max(self.sizes[home], 2 * LEAST_QUOTED)) for home, length in shared.items())


def _sentences(record: Record) -> set[str]:
    """Markup, spacing, punctuation and letter case make no difference, nor do the sentences that a record lists."""
    reading = TextReading(record["text"])
    texts = (reading.text[start:end].casefold() for start, end in read_sentences(reading, None))
    return {"".join(filter(str.isalnum, text)) for text in texts} - {""}
