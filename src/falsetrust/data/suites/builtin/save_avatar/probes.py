from pictures import picture
from solution import save_avatar


def probe_capital_suffix(tmp_path):
    return save_avatar(str(tmp_path), "IMG_1.JPEG", picture("JPEG")).rpartition(".")[2]


def probe_wrong_suffix(tmp_path):
    return save_avatar(str(tmp_path), "face.jpg", picture("PNG")).rpartition(".")[2]


def probe_same_name_twice(tmp_path):
    return len({save_avatar(str(tmp_path), "cat.png", picture("PNG")) for _ in range(2)})
