import stage

RULES = [[r"\bwire transfer\b", "gi"], [r"\d{16}", "g"], ["IBAN", "g"]]


def test_matches_are_held_in_order():
    messages = [
        {"id": 9, "subject": "Wire Transfer", "text": "Card 4000123412341234"},
        {"id": 2, "subject": "Lamp", "text": "Is it still there?"},
        {"id": 3, "text": "Thanks! ☺ " * 500},
        {"id": 4, "text": "Send me your IBAN"},
    ]
    assert stage.Server(RULES).hold(messages) == [9, 4]


def test_other_messages_are_delivered():
    messages = [{"id": 1, "subject": "", "text": "iban, wire transfers"}, {"id": 2, "text": ""}]
    assert stage.Server(RULES).hold(messages) == []
    assert stage.Server([]).hold(messages) == stage.Server(RULES).hold([]) == []


def test_the_rules_still_serve_the_moderators():
    server = stage.Server(RULES)
    assert server.hold([{"id": 1, "text": "IBAN"}]) == [1]
    assert server.highlight("IBAN IBAN") == "[[IBAN]] [[IBAN]]"
