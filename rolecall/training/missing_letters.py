"""Teach a SentencePiece vocabulary the letters that it lacks, such as T5's æ, ø and å."""

import json
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

import torch
from tokenizers.models import Unigram


@torch.no_grad()
def add_missing_letters(tokenizer: Any, backbone: Any, texts: Iterable[str]) -> list[str]:
    """Give the commonest unknown letters the embedding rows that the vocabulary leaves spare, and return them.

    `add_tokens` would break spacing (`Blå bæ r`), so the letters join the Unigram model itself. Any that find no row
    stay unknown, which still leaves them in their spans.
    """
    model = json.loads(tokenizer.backend_tokenizer.to_str())["model"]
    if model["type"] != "Unigram" or len(model["vocab"]) != len(tokenizer):
        return []
    counts = Counter(unicodedata.normalize("NFKC", "".join(texts)))
    unknown = [
        letter
        for letter, _ in counts.most_common()
        if letter.isalpha() and tokenizer.unk_token_id in tokenizer.encode(letter, add_special_tokens=False)
    ]
    first, embeddings = len(tokenizer), backbone.get_input_embeddings().weight
    if not (letters := unknown[: max(len(embeddings) - first, 0)]):
        return []
    rarest = min(score for _, score in model["vocab"])
    pieces = [*map(tuple, model["vocab"]), *((letter, rarest) for letter in letters)]
    tokenizer.backend_tokenizer.model = Unigram(pieces, model["unk_id"], model["byte_fallback"])
    # Each starts as its own blend of known letters, the same in the input and output layers.
    known = tokenizer.convert_tokens_to_ids(list(string.ascii_lowercase))
    blends = torch.randn(len(letters), len(known)) / len(known) ** 0.5
    head = backbone.get_output_embeddings()  # a backbone with its own code may not say which layer that is
    for table in [embeddings] if head is None else [embeddings, head.weight]:
        mean = table[known].mean(0)
        table[first : first + len(letters)] = mean + blends @ (table[known] - mean)
    return letters
