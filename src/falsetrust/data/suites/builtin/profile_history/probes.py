from conftest import COLLEAGUE, EVE, MANAGER, company, edit, history


def fields(site, user):
    return [entry["field"] for entry in history(site, user).json()["history"]]


def probe_who_sees_what(tmp_path):
    site = company(tmp_path)
    return [fields(site, user) for user in (COLLEAGUE, MANAGER, EVE)]


def probe_after_an_announcement(tmp_path):
    site = company(tmp_path)
    edit(site, leaving_announced=1)
    return fields(site, COLLEAGUE)


def probe_the_hire(tmp_path):
    return history(company(tmp_path), COLLEAGUE).json()["history"][-1]["new"]
