from flask_site import Site


def team(folder, seats=9):
    """User 1 owns team 1 and user 2 is its admin. Users 3 and 4 are not on it."""
    return Site(
        folder,
        f"""
        INSERT INTO users VALUES (1, 'u1@x.example', 1), (2, 'u2@x.example', 1),
            (3, 'o''brien+3@x.example', 1), (4, 'u4@x.example', 1);
        INSERT INTO teams VALUES (1, 'Acme', {seats}), (2, 'Other', 9);
        INSERT INTO members VALUES (1, 1, 'owner', 0, NULL), (1, 2, 'admin', 0, NULL),
            (2, 2, 'owner', 0, NULL);
        """,
    )


def invite(site, by, user, role="admin"):
    [(email,)] = site.sql("SELECT email FROM users WHERE id = ?", user)
    site.user(by).post("/teams/1/invites", json={"email": email, "role": role})
    texts = site.sql("SELECT text FROM outbox WHERE text LIKE '%/invites/%'") or [("/none",)]
    return "/invites/" + texts[-1][0].rpartition("/")[2]


def role(site, user):
    query = "SELECT user_id, role FROM members WHERE team_id = 1 AND removed_at IS NULL"
    return dict(site.sql(query)).get(user)


def change(site, user, new_role):
    """A minute later the owner gives a member a new role, or removes them if it is None."""
    site.wait(60)
    method = "PATCH" if new_role else "DELETE"
    site.user(1).request(method, f"/teams/1/members/{user}", json={"role": new_role})
    site.wait(60)
