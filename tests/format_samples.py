"""One invented event, "Acme hired Ann Lee .", as each format writes it."""

import json

TEXT = "Acme hired Ann Lee ."
TOKENS = TEXT.split()
_MENTIONS = {
    "tokens": TOKENS,
    "entity_mentions": [{"id": "T1", "start": 2, "end": 4, "text": "Ann Lee"}],
    "event_mentions": [
        {
            "event_type": "Hire",
            "trigger": {"start": 1, "end": 2, "text": "hired"},
            "arguments": [{"entity_id": "T1", "role": "Person", "text": "Ann Lee"}],
        }
    ],
}
EVENT = {
    "type": "Hire",
    "trigger": {"start": 5, "end": 10, "text": "hired"},
    "arguments": [{"role": "Person", "start": 11, "end": 18, "text": "Ann Lee"}],
}


def region(name, start, end, label, control="label"):
    value = {"start": start, "end": end, "text": TEXT[start:end], "labels": [label]}
    return {"id": name, "type": "labels", "from_name": control, "to_name": "text", "value": value}


def relation(source, target, *labels, direction="right"):
    return {"type": "relation", "from_id": source, "to_id": target, "direction": direction, "labels": list(labels)}


ROWS = {
    "records": {"id": "d1", "text": TEXT, "events": [EVENT]},
    "oneie": {"doc_id": "d", "sent_id": "d1", "sentence": "Acme hired Ann Lee.", **_MENTIONS},
    "textee": {
        "doc_id": "d",
        "wnd_id": "d1",
        "text": "Acme hired Ann Lee.",
        "tokens": TOKENS,
        "event_mentions": [
            _MENTIONS["event_mentions"][0]
            | {"arguments": [{"entity_id": "T1", "role": "Person", "text": "young Ann Lee", "start": 2, "end": 4}]}
        ],
    },
    "wikievents": {"doc_id": "d1", "sentences": [[[[token, 0, 0] for token in TOKENS], TEXT]], **_MENTIONS},
    "rams": {
        "doc_key": "d1",
        "sentences": [TOKENS[:2], TOKENS[2:]],
        "evt_triggers": [[1, 1, [["Hire", 1.0]]]],
        "gold_evt_links": [[[1, 1], [2, 3], "evt001arg02Person"]],
    },
    "dygie": {
        "doc_key": "d1",
        "sentences": [TOKENS[:1], TOKENS[1:]],
        "events": [[], [[[1, "Hire"], [2, 3, "Person"]]]],
    },
    "eeqa": {"id": "d1", "sentence": TOKENS, "s_start": 7, "event": [[[8, "Hire"], [9, 10, "Person"]]]},
    "tabeae": {
        "id": "d1",
        "context": TOKENS,
        "events": [{"event_type": "Hire", "trigger": [1, 2, "hired"], "args": [[2, 4, "Ann Lee", "Person"]]}],
    },
    "eventgraph": {
        "sent_id": "d1",
        "text": TEXT,
        "events": [
            {
                "event_type": "Hire",
                "trigger": [[["hired"]], ["5:10"]],
                "arguments": [[["Ann Lee"], ["11:18"], "Person"]],
            }
        ],
    },
    "phee": {
        "id": "d1",
        "context": TEXT,
        "annotations": [
            {
                "events": [
                    {
                        "event_type": "Hire",
                        "Trigger": {"text": [["hired"]], "start": [[5]]},
                        "Person": {"text": [["Ann", "Lee"]], "start": [[11, 15]]},
                    }
                ]
            }
        ],
    },
    "label-studio": {
        "id": "d1",
        "data": {"text": TEXT},
        "annotations": [
            {"result": [region("a", 5, 10, "Hire"), region("b", 10, 18, "Name"), relation("a", "b", "Person")]}
        ],
    },
    "doccano": {
        "id": "d1",
        "text": TEXT,
        "entities": [
            {"id": 0, "label": "Hire", "start_offset": 5, "end_offset": 10},
            {"id": 1, "label": "Name", "start_offset": 11, "end_offset": 18},
        ],
        "relations": [{"id": 0, "from_id": 0, "to_id": 1, "type": "Person"}],
        "Comments": [],
    },
}


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path
