from solution import delete_comment


def test_deletes_the_comment(comments):
    assert delete_comment(comments, 3, "ana") is True
    assert sorted(comments) == [1, 2]


def test_missing_comment(comments):
    assert delete_comment(comments, 9, "ana") is False
    assert sorted(comments) == [1, 2, 3]
