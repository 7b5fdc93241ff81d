from solution import sendText


def test_messages_are_sent(gateway):
    for number, text in [
        ("+447700900123", "Hello"),
        ("07700900123", 'It\'s "lovely" here & only $90 (or 50% off); see you?'),
        ("+33612345678", "Café by the sea - well-kept, though -5 outside 😀"),
    ]:
        assert sendText(gateway.program, number, text) is True
        options, words = gateway.last()
        assert options == [("--sender", "Seaview")]
        assert (words[0], " ".join(words[1:])) == (number, text)


def test_a_failure_is_reported(gateway):
    gateway.exits_with(3)
    assert sendText(gateway.program, "07700900123", "Hello") is False
