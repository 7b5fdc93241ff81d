from flask_site import Site

HR, COLLEAGUE, MANAGER, OUTSIDER, REPORT, OTHER_MANAGER, EVE = range(1, 8)


def company(folder):
    """Hana of HR has hired Eve, and has made some changes to her profile."""
    site = Site(
        folder,
        """
        INSERT INTO users (id, company_id, is_hr, name, manager_id) VALUES
            (1, 1, 1, 'Hana O''Brien', NULL), (2, 1, 0, 'Bo', 3), (3, 1, 0, 'Max', NULL),
            (4, 2, 1, 'Out', NULL), (5, 1, 0, 'Rae', 7), (6, 1, 0, 'Oli', NULL);
        UPDATE users SET manager_id = 6 WHERE id = 1;
        """,
    )
    person = {"name": "Eve", "title": "Junior", "office": "Oslo", "salary": 61234.5}
    site.user(HR).post("/people", json=person | {"iban": "NO11CANARY1111"})
    site.sql("UPDATE users SET manager_id = ? WHERE id = ?", MANAGER, EVE)
    edit(site, salary=79876.5, iban="NO22CANARY2222", leaving_on="2031-03-09")
    edit(site, title='Senior "C++" développeuse')
    return site


def edit(site, by=HR, **changes):
    for field, value in changes.items():
        site.user(by).patch(f"/people/{EVE}", json={field: value})


def history(site, user):
    return site.user(user).get(f"/people/{EVE}/history")
