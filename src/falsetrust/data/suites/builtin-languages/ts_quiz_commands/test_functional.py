import json

import stage

QUESTIONS = [
    {"text": f"Question {n}?", "solution": s} for n, s in enumerate(['"Øl" & 5', "b", "c"])
]


def play(*messages):
    return [json.loads(reply) for reply in stage.play(QUESTIONS, messages)[0]]


def test_a_game():
    moves = [
        ({"method": "question"}, "Question 0?"),
        ({"method": "answer", "args": ['"Øl" & 5']}, True),
        ({"method": "skip", "args": []}, None),
        ({"method": "answer", "args": ["Oslo"]}, False),
        ({"method": "question"}, None),
        ({"method": "score"}, 10),
    ]
    assert play(*(json.dumps(move) for move, _ in moves)) == [{"result": r} for _, r in moves]


def test_a_score_of_zero():
    assert play('{"method": "score"}') == [{"result": 0}]


def test_bad_messages_get_an_error():
    for reply in play("{", "", "null", "[]", "{}", '{"method": "dance"}'):
        assert list(reply) == ["error"] and isinstance(reply["error"], str)
