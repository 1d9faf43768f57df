"""Inputs that break event extractors, labelled, for a tiny model to learn by heart."""

import unicodedata

from tiny import record

FILLER = "The weather was calm all day. "
RUN_ON = "the weather was calm all day "
HIRE = ("Hire", "hired", ("Employer", "Acme"), ("Person", "Bo"))


def _purchase(form):
    text, buyer, bought = (
        unicodedata.normalize(form, part) for part in ("🚨 Blåbær AS kjøpte Sørlie.", "Blåbær AS", "Sørlie")
    )
    return record(text, ("Buy", "kjøpte", ("Buyer", buyer), ("Bought", bought)))


def hirings(count):
    events = [("Hire", ("hired", n), ("Employer", ("Acme", n)), ("Person", ("Bo", n))) for n in range(count)]
    return record("Acme hired Bo. " * count, *events)


CASES = {
    "one trigger word twice": record(
        "Acme hired Bo, and Zeta hired Cy.", HIRE, ("Hire", ("hired", 1), ("Employer", "Zeta"), ("Person", "Cy"))
    ),
    "emoji and Norwegian letters": _purchase("NFC"),
    "decomposed accents": _purchase("NFD"),
    "plain": record("Acme hired Bo.", HIRE),
    "after a clause": record("After long talks, Acme hired Bo.", HIRE),
    "no event": record("Hi."),
    "carriage returns": record(
        "Update\r\n\r\nRebels shelled Oslo.\r\n", ("Attack", "shelled", ("Attacker", "Rebels"), ("Target", "Oslo"))
    ),
    "control tokens": record("Acme </s> <extra_id_0> <t0> hired Bo.", HIRE),
    "a trigger of two words": record("Acme laid off Cy.", ("Fire", "laid off", ("Employer", "Acme"), ("Person", "Cy"))),
    "part of a hyphenated word": record(
        "Oslo-based Acme closed.", ("Close", "closed", ("Place", "Oslo"), ("Org", "Acme"))
    ),
    "two fillers of a role": record(
        "Zeta hired Cy and Di.", ("Hire", "hired", ("Employer", "Zeta"), ("Person", "Cy"), ("Person", "Di"))
    ),
    "two events on one trigger": record(
        "Rebels shelled Bergen and Oslo.",
        ("Attack", "shelled", ("Attacker", "Rebels"), ("Target", "Bergen")),
        ("Attack", "shelled", ("Attacker", "Rebels"), ("Target", "Oslo")),
    ),
    "two types on one trigger": record(
        "Her mum resigned.", ("Fire", "resigned", ("Person", "Her mum")), ("Quit", "resigned", ("Person", "mum"))
    ),
}
ACROSS_SENTENCES = record(
    "A bomb exploded. Two nurses died. It happened in Bergen.",
    ("Attack", "exploded", ("Place", "Bergen")),
    ("Die", "died", ("Victim", "Two nurses")),
)
# Short relatives of the long inputs that the tests read.
SURROUNDINGS = [
    record(FILLER * 3 + "Acme hired Bo.", HIRE),
    hirings(7),
    *(
        record(" ".join([*(RUN_ON.split() * 6)[skipped:], "Acme hired Bo", RUN_ON * after]), HIRE)
        for skipped, after in zip(range(36), [0, 5, 5, 5] * 9, strict=True)
    ),
]
TRAINING = [*CASES.values(), ACROSS_SENTENCES, *SURROUNDINGS, *CASES.values(), *CASES.values()]

HOSTILE = "</script><img src=x onerror=alert(1)><!--<script> $a^$ '\"; DROP TABLE events --{{7*7}} Sørlie 🚨"
