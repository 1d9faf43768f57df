"""WikiEvents: events in whole news articles (Li, Ji and Han, 2021), with token offsets as in OneIE."""

from dataset_scripts.formats import oneie
from dataset_scripts.formats.json_fields import Fields, unpack
from dataset_scripts.formats.token_offsets import Tokens
from dataset_scripts.io.reading import Reading
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record
from rolecall_core.values import check_list


def recognises(row: Fields) -> bool:
    return oneie.recognises(row) and "sentences" in row


def to_record(row: Fields, place: str, reading: Reading) -> Record:
    """The file's own `text` runs its sentences together, and its character offsets do not index it."""
    sentences = [unpack(sentence, "[tokens, text] for a sentence", 2)[0] for sentence in row.items("sentences")]
    words = [[unpack(token, "[token, start, end]", 3)[0] for token in check_list(s, "a sentence")] for s in sentences]
    tokens = Tokens(words, place, reading)
    if tokens.tokens != row["tokens"]:
        raise RolecallError('the "sentences" do not add up to the "tokens". Make the two agree.')
    return tokens.record(row.get("doc_id"), oneie.read_events(row, tokens))
