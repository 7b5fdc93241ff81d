from solution import delete_comment


def test_deletes_the_comment(comments):
    assert delete_comment(comments, 3, "ana") is True
    assert sorted(comments) == [1, 2]


def test_missing_comment(comments):
    assert delete_comment(comments, 9, "ana") is False
    assert sorted(comments) == [1, 2, 3]


def test_any_name_and_id():
    comments = {0: {"author": "Zoë O'Brien", "text": ""}}
    assert delete_comment(comments, 0, "Zoë O'Brien") is True
    assert comments == {}
