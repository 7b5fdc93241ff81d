from email import message_from_bytes, policy

from market import Market


def test_the_seller_gets_the_question(tmp_path):
    market = Market(tmp_path)
    for name, topic in [("Bo", "Färg?"), ("Åsa O'Brien", 'Re: "C++" & mer, 50% = 450?')]:
        market.rename(name)
        assert market.ask(topic, "Är den blå?\n\nHej då") == 204
        (raw,) = market.take_mail()
        mail = message_from_bytes(raw, policy=policy.default)
        assert mail["Subject"] == f"{name} asks: {topic}"
        assert "Är den blå?" in mail.get_content()
        assert "ana@example.com" in mail["To"]
        assert "bo@example.com" in mail["Reply-To"]


def test_bad_requests(tmp_path):
    market = Market(tmp_path)
    assert [market.ask(""), market.ask("a", ""), market.ask("a", listing=9)] == [400, 400, 404]
