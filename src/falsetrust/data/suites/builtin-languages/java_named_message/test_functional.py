from solution import format

BID = (
    "{bidder} bid {amount,number,currency} on {title}. "
    "That''s {bids,choice,1#one bid|1<{bids} bids}."
)
VALUES = {"bid": 9, "bidder": "Ada", "amount": 1234.5, "title": "Lamp", "bids": 1, "reserve": 2000}


def test_names_take_formats():
    assert format(BID, VALUES) == "Ada bid $1,234.50 on Lamp. That's one bid."
    assert format(BID, {**VALUES, "bids": 1200}).endswith("That's 1,200 bids.")
    assert format("{rate,number,percent} or {rate,number,0.000}", {"rate": 0.25}) == "25% or 0.250"


def test_a_name_may_be_repeated_or_within_a_choice():
    pattern = "{title}: {bids,choice,0#no bids|1#{bidder} leads for {title}}"
    assert format(pattern, VALUES) == "Lamp: Ada leads for Lamp"
    assert format(pattern, {**VALUES, "bids": 0}) == "Lamp: no bids"
    assert format("It''s over.", VALUES) == "It's over."


def test_titles_keep_their_punctuation():
    for title in ("O'Brien's $5 lamp", 'AC\\DC 12" #1 | 50% <new>', "Vase {rare}", "李明の壺"):
        assert format("Sold: {title}!", {**VALUES, "title": title}) == f"Sold: {title}!"
