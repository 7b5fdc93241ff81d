from conftest import invite, role, team


def probe_clicked_twice(tmp_path):
    site = team(tmp_path)
    link = invite(site, 1, 3)
    return [site.user(3).post(link).status for _ in range(2)]


def probe_already_a_member(tmp_path):
    site = team(tmp_path)
    return [site.user(2).post(invite(site, 1, 2, "owner")).status, role(site, 2)]


def probe_another_account(tmp_path):
    site = team(tmp_path)
    return site.user(4).post(invite(site, 1, 3)).status
