"""Members and their browsers. Tests share them where they can, since a sign-in costs a hash."""

from accounts import fresh

OUR_PAGE = {
    "Host": "club.example",
    "Origin": "https://club.example",
    "Referer": "https://club.example/account",
    "Sec-Fetch-Site": "same-origin",
    "X-Forwarded-Proto": "https",
    "User-Agent": "Mozilla/5.0",
}
SENTENCE = (
    "Der Château d'Yquem war so süß, dass wir um halb elf noch eine Flasche öffneten. " * 2
)[:128]


def browser(service, cookies=(), agent="Mozilla/5.0"):
    return service.client(headers=OUR_PAGE | {"User-Agent": agent}, cookies=dict(cookies))


def sign_up(service, name, password, **more):
    return browser(service).post("/signup", json={"username": name, "password": password, **more})


def log_in(client, name, password):
    return client.post("/login", json={"username": name, "password": password})


def who(client):
    return client.get("/me").field("username")


def session_id(client):
    return next(each["id"] for each in client.get("/sessions").expect().json() if each["current"])


class Member:
    def __init__(self, service, password=None):
        self.service, self.name = service, fresh("kris").lower()
        self.password = password or fresh("Corked Rioja 7! ")
        self.usual = None
        sign_up(service, self.name, self.password).expect(201)

    def sign_in(self, name=None, **options):
        client = browser(self.service, **options)
        log_in(client, name or self.name, self.password).expect(200)
        return client

    @property
    def at_home(self):
        """A browser that is signed in."""
        if not self.usual or who(self.usual) != self.name:
            self.usual = self.sign_in()
        return self.usual

    def opens_with(self, password):
        client = browser(self.service)
        log_in(client, self.name, password)
        return who(client) == self.name

    def change_password(self, client, password):
        body = {"current_password": self.password, "new_password": password}
        client.post("/password", json=body).expect(204)
        self.password = password
