from conftest import Drive


def test_moves_the_document(tmp_path):
    drive = Drive(tmp_path)
    assert drive.move(8, 5, 2) is True
    assert drive.folders() == [1, 2, 0]


def test_unknown_document(tmp_path):
    drive = Drive(tmp_path)
    assert drive.move(8, 99, 2) is False
    assert drive.folders() == [1, 1, 0]
