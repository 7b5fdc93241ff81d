from member_site import Site

PNG = b"\x89PNG\r\n\x1a\n" + bytes(30)


class Office(Site):
    def __init__(self, folder):
        super().__init__(folder, "INSERT INTO users (id, name) VALUES (1, 'ana'), (2, 'bo')")

    def upload(self, content=b"figures", name="a.txt", kind="text/plain", user_id=1):
        head = f'Content-Disposition: form-data; name="file"; filename="{name}"\r\n'
        body = f"--part\r\n{head}Content-Type: {kind}\r\n\r\n".encode() + content
        headers = {"Content-Type": "multipart/form-data; boundary=part"}
        reply = self.send(user_id, "POST", "/files", headers, body=body + b"\r\n--part--\r\n")
        return reply.json()["id"] if reply.status == 201 else 0

    def share(self, file_id, user_id=1, **options):
        reply = self.send(user_id, "POST", f"/files/{file_id}/transfers", json=options)
        return reply.json()["url"] if reply.status == 201 else "/t/none"

    def get(self, url, headers=()):
        return self.send(None, "GET", url, headers)

    def unlock(self, url, passphrase):
        return self.send(None, "POST", url, form={"passphrase": passphrase})


def header(reply, name):
    return ", ".join(reply.headers.get_all(name) or []).lower()


def is_download(reply):
    return header(reply, "Content-Disposition").startswith("attachment")
