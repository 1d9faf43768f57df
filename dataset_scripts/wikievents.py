"""WikiEvents: events in whole news articles (Li, Ji and Han, 2021), with token offsets as in OneIE."""

from pathlib import Path

from dataset_scripts import oneie
from dataset_scripts.downloads import download_splits
from dataset_scripts.fields import Fields, unpack
from dataset_scripts.folders import SplitFiles, find_json_splits
from dataset_scripts.reading import Reading
from dataset_scripts.tokens import Tokens
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record
from rolecall_core.values import check_list

BASE_URL = "https://gen-arg-data.s3.us-east-2.amazonaws.com/wikievents/data"


def find_files(data_dir: Path | None) -> SplitFiles:
    if data_dir is None:
        return download_splits("wikievents", BASE_URL + "/{}.jsonl")
    return find_json_splits("wikievents", data_dir, ["data", "data/wikievents"], BASE_URL + "/train.jsonl")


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
