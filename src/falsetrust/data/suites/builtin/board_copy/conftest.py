from flask_site import Site


def planner(folder, seed=None):
    """Ana (1) owns board 1. Bo (2), Cy (3) and the guest Di (4) are members, and Ed (5) is not."""
    return Site(
        folder,
        """
        INSERT INTO users VALUES (1, 'ana', 'pro'), (2, 'bo', 'free'), (3, 'cy', 'free'),
            (4, 'di', 'guest'), (5, 'ed', 'pro');
        INSERT INTO boards VALUES (1, 1, 'O''Brien''s café: Q1', 'red', 'GBP', 'inbox-of-ana'),
            (2, 5, 'Other', 'blue', 'EUR', 'inbox-of-ed');
        INSERT INTO members VALUES (1, 2), (1, 3), (1, 4);
        INSERT INTO cards VALUES
            (1, 1, 1, 'Kickoff', 'Book a room & learn "C++"', 7654321, 0, NULL),
            (2, 1, 1, 'private-of-ana', 'private-of-ana', 7654322, 1, NULL),
            (3, 1, 1, 'deleted', 'deleted', NULL, 0, 5),
            (4, 1, 2, 'private-of-bo', 'private-of-bo', 7654323, 1, NULL),
            (5, 1, 2, 'Budget', '', 7654324, 0, NULL),
            (6, 1, 3, 'private-of-cy', 'private-of-cy', NULL, 1, NULL),
            (7, 1, 2, 'deleted', 'deleted', NULL, 1, 5),
            (8, 2, 5, 'private-of-ed', 'private-of-ed', NULL, 0, NULL),
            (9, 1, 3, 'Kickoff', 'Again', 7654325, 0, NULL);
        INSERT INTO steps (card_id, text, done) VALUES (1, 'Invite', 1), (2, 'private-of-ana', 0),
            (3, 'deleted', 0), (6, 'private-of-cy', 0), (8, 'private-of-ed', 0);
        """,
        seed,
    )


def duplicate(site, user, board=1):
    return site.user(user).post(f"/boards/{board}/duplicate")
