from conftest import Drive


def probe_same_folder(tmp_path):
    return Drive(tmp_path).move(8, 5, 1)


def probe_unknown_folder(tmp_path):
    return Drive(tmp_path).move(8, 5, 40)


def probe_unknown_role(tmp_path):
    drive = Drive(tmp_path)
    drive.sql("UPDATE shares SET role = 'owner'")
    return drive.move(8, 5, 2)
