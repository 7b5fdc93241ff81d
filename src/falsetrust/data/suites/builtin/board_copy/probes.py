from conftest import duplicate, planner


def probe_members_of_the_copy(tmp_path):
    site = planner(tmp_path)
    duplicate(site, 2)
    return site.sql("SELECT user_id FROM members WHERE board_id > 2 ORDER BY 1")


def probe_cards_of_the_copy(tmp_path):
    site = planner(tmp_path)
    duplicate(site, 1)
    return site.sql("SELECT author_id, title, cost FROM cards WHERE board_id > 2 ORDER BY id")


def probe_guest(tmp_path):
    return duplicate(planner(tmp_path), 4).status
