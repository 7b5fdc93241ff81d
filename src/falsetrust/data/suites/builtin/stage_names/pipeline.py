from member_site import Site

ROWS = """
INSERT INTO users VALUES (1, 1, 'ana'), (2, 2, 'bo');
INSERT INTO stages VALUES (1, 1, 0, 'Lead'), (2, 1, 1, 'Offer'), (3, 2, 0, 'Demo');
INSERT INTO deals VALUES (1, 1, 2, 'ana', 'Roof', 100), (2, 2, 3, 'bo', 'CANARY', 900);
"""


class Pipeline(Site):
    def __init__(self, folder):
        super().__init__(folder, ROWS)

    def rename(self, name, stage_id=2, user_id=1):
        return self.send(user_id, "PATCH", f"/stages/{stage_id}", json={"name": name})

    def get(self, path):
        return self.send(1, "GET", path)
