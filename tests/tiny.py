"""Tiny random backbones and invented records, made without a download."""

import json
import string

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

WORDS = """Acme Zeta hired Bo Cy and Di Rebels shelled Oslo Update After long talks Hi laid off based closed A bomb
exploded Two nurses died It happened in Bergen The weather was calm all day Her mum mother resigned AS hire attack
employer person place target attacker victim close fire buy die quit buyer bought org""".split()  # noqa: SIM905
LETTERS = string.ascii_letters + string.digits + string.punctuation


def tokenizer(kind):
    if kind == "bert":
        special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
        pieces = dict.fromkeys([*special, *LETTERS, *(f"##{letter}" for letter in LETTERS), *map(str.lower, WORDS)])
        return transformers.BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)})
    if kind == "xlm-roberta":
        return transformers.XLMRobertaTokenizer(vocab=unigram_pieces(["<s>", "<pad>", "</s>", "<unk>"], ["<mask>"]))
    trained = ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    trained.train_from_iterator([" " + " ".join(WORDS)], 600, 1, False, special)
    model = json.loads(trained.to_str())["model"]
    return transformers.RobertaTokenizer(vocab=model["vocab"], merges=[tuple(pair) for pair in model["merges"]])


def unigram_pieces(before, after=()):
    pieces = [*((letter, -8.0) for letter in "▁«»" + LETTERS), *((f"▁{word}", -4.0) for word in WORDS)]
    return [*((piece, 0.0) for piece in before), *pieces, *((piece, 0.0) for piece in after)]


ENCODERS = ("roberta", "xlm-roberta", "bert", "electra", "distilbert", "modernbert")


def save_encoder(folder, kind="roberta", layers=3, dropout=0.0):
    """ELECTRA's embeddings are narrower than its layers, and ModernBERT's window is shorter than a sentence."""
    bert = {"intermediate_size": 64, "hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
    special = {"bos_token_id": 0, "cls_token_id": 0, "eos_token_id": 2, "sep_token_id": 2}
    own_fields = {
        "electra": bert | {"embedding_size": 16},
        "distilbert": {"hidden_dim": 64, "dropout": dropout, "attention_dropout": dropout},
        "modernbert": {"intermediate_size": 64, "local_attention": 8, "global_attn_every_n_layers": 2, **special},
    }
    words = tokenizer("bert" if kind in ("electra", "distilbert") else kind)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(words),
        hidden_size=32,
        num_hidden_layers=layers,
        num_attention_heads=2,
        max_position_embeddings=130,
        initializer_range=0.1,
        pad_token_id=words.pad_token_id,
        **own_fields.get(kind, bert),
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    words.save_pretrained(folder)
    return folder


def generator_tokenizer(kind="t5"):
    if kind == "bart":
        return tokenizer("roberta")
    sentinels = [f"{'▁' * (kind == 'mt5')}<extra_id_{number}>" for number in (1, 0)]
    pieces = unigram_pieces(["<pad>", "</s>", "<unk>"], sentinels)
    return transformers.T5Tokenizer(vocab=pieces, extra_ids=0, additional_special_tokens=sentinels)


def save_generator(folder, kind="t5"):
    """`flan` and `mt5` have gated layers and an output layer of their own, as the real ones do."""
    words = generator_tokenizer(kind)
    torch.manual_seed(0)
    if kind == "bart":
        sides = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
        shape = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sides.items()}
        config = transformers.BartConfig(vocab_size=len(words), d_model=32, dropout=0.0, init_std=0.1, **shape)
    else:
        config = transformers.AutoConfig.for_model(
            "mt5" if kind == "mt5" else "t5",
            d_model=48,
            d_kv=12,
            d_ff=96,
            num_layers=2,
            num_decoder_layers=2,
            num_heads=4,
            **({} if kind == "t5" else {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}),
            vocab_size=len(words) + 8,
            dropout_rate=0.0,
            decoder_start_token_id=0,
        )
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    if kind in ("flan", "mt5"):
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) * 0.2)
    model.save_pretrained(folder)
    if kind == "flan":
        file = folder / "config.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | {"tie_word_embeddings": False}))
    words.save_pretrained(folder)
    return folder


def record(text, *events, **fields):
    """Write a record. An event is (type, trigger, (role, argument), ...); a span is its text, or (text, n) for its
    occurrence n, counted from 0."""

    def span(words):
        words, occurrence = (words, 0) if isinstance(words, str) else words
        start = -1
        for _ in range(occurrence + 1):
            start = text.index(words, start + 1)
        return {"start": start, "end": start + len(words), "text": words}

    return {
        **fields,
        "text": text,
        "events": [
            {"type": kind, "trigger": span(trigger), "arguments": [{"role": role, **span(at)} for role, at in roles]}
            for kind, trigger, *roles in events
        ],
    }


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(item) + "\n" for item in records), encoding="utf-8")
    return path


def spans(item):
    """Reduce a record's events to what must match exactly: everything but scores and the order of arguments."""
    return [
        (
            event["type"],
            event["trigger"] and (event["trigger"]["start"], event["trigger"]["end"]),
            sorted((argument["role"], argument["start"], argument["end"]) for argument in event["arguments"]),
        )
        for event in item["events"]
    ]


def assert_spans_are_slices(item):
    for event in item["events"]:
        for span in filter(None, [event["trigger"], *event["arguments"]]):
            assert span["text"].strip()
            assert item["text"][span["start"] : span["end"]] == span["text"]
