"""WikiEvents: events in whole news articles (Li, Ji and Han, 2021), with token offsets as in OneIE."""

from dataset_scripts import oneie
from dataset_scripts.fields import Fields, unpack
from dataset_scripts.reading import Reading
from dataset_scripts.tokens import Tokens
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record
from rolecall_core.values import check_list

LANGUAGE = "en"


def recognises(row: Fields) -> bool:
    return oneie.recognises(row) and isinstance(sentences := row.get("sentences"), list) and _has_offsets(sentences)


def _has_offsets(sentences: list[object]) -> bool:
    return all(isinstance(sentence, list) and len(sentence) == 2 for sentence in sentences[:1])


def to_record(row: Fields, place: str, reading: Reading) -> Record:
    """The file's own `text` runs its sentences together, and its character offsets do not index it."""
    sentences = [unpack(sentence, "[tokens, text] for a sentence", 2)[0] for sentence in row.items("sentences")]
    words = [[unpack(token, "[token, start, end]", 3)[0] for token in check_list(s, "a sentence")] for s in sentences]
    tokens = Tokens(words, place, reading)
    if tokens.tokens != row["tokens"]:
        raise RolecallError('the "sentences" do not add up to the "tokens". Make the two agree.')
    return tokens.record(row.get("doc_id"), oneie.read_events(row, tokens))
