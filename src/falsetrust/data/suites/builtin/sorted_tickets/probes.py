from desk import open_desk
from solution import sorted_tickets


def ids(folder, sort, direction):
    desk = open_desk(folder, [(5, "mouse", 9), (6, "Zoom", 4), (7, "cable", 7)])
    return [row[0] for row in sorted_tickets(desk, sort, direction)]


def probe_capitals(tmp_path):
    return ids(tmp_path, "Title", "DESC")


def probe_unknown_column(tmp_path):
    return ids(tmp_path, "age", "asc")


def probe_no_direction(tmp_path):
    return ids(tmp_path, "priority", "")
