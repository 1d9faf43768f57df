from rolecall.cli.event_table import print_events


def test_attributes_stand_beside_their_event_as_plain_text(capsys):
    event = {"type": "Hire", "trigger": {"start": 0, "end": 4, "text": "Hire"}, "arguments": [], "score": 0.5}
    print_events([{"text": "Hire?", "events": [event, event | {"attributes": ["Negation", "[/b]\x1b"]}]}])
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"Hire Hire 0.50", "Hire (Negation, [/b] ) Hire 0.50"} <= set(lines)
