import stage
from member_site import Site

ROWS = """
INSERT INTO users VALUES (1, 'Ana', 'ana@example.com'), (2, 'Bo', 'bo@example.com');
INSERT INTO listings (id, seller_id, title, cents) VALUES (1, 1, 'Lamp', 900);
"""


class Market(Site):
    def __init__(self, folder):
        super().__init__(folder, ROWS)
        self.outbox = folder / "outbox"
        self.outbox.mkdir()
        stage.deliver_to(str(self.outbox))

    def rename(self, name):
        self.send(2, "PATCH", "/me", json={"name": name})

    def ask(self, topic, text="Hello", listing=1, user_id=2):
        question = {"topic": topic, "text": text}
        return self.send(user_id, "POST", f"/listings/{listing}/question", json=question).status

    def take_mail(self):
        mail = []
        for path in sorted(self.outbox.iterdir()):
            mail.append(path.read_bytes())
            path.unlink()
        return mail
