import base64

from bearers import user
from downloads import saved_names

PICTURES = {
    "a.png": "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==",  # noqa: E501
    "b.gif": "R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAkQBADs=",
    "c.jpeg": "/9j/4AAQSkZJRgABAQAAAQABAAD/2Q==",
}


def test_pictures_show(service, upload):
    for name, coded in PICTURES.items():
        data, kind = base64.b64decode(coded), f"image/{name[2:]}"
        reply = service.get(upload(name, data, kind).expect(201).json()["link"])
        assert (reply.body, reply.headers["Content-Type"].split(";")[0]) == (data, kind)
        assert not reply.headers.get("Content-Disposition", "").startswith("attachment")


def test_other_files_are_saved_under_their_name(service, upload):
    for name, kind in (("Q1 plan (2).pdf", "application/pdf"), ("index.html", "text/html")):
        made = upload(name, b"<p>\0\xff\r\n--", kind).expect(201).json()
        reply = service.get(made["link"])
        assert (made["name"], reply.body) == (name, b"<p>\0\xff\r\n--")
        assert reply.headers["Content-Disposition"].startswith("attachment")
        assert name in saved_names(reply)
    assert service.get(upload("café 李明.txt", b"words").json()["link"]).body == b"words"


def test_uploads_are_listed_kept_and_withdrawn(service, upload):
    bob, made = user(service, "bob"), upload("notes.txt", b"words", by="bob").json()
    assert made["link"].startswith("/s/")
    service.restart()
    assert made["link"] in [one["link"] for one in bob.get("/uploads").json()]
    assert [service.get(made["link"]).body for _ in range(3)] == [b"words"] * 3
    assert bob.delete(f"/uploads/{made['id']}").status == 204
    assert service.get(made["link"]).status == 404


def test_downloads_are_counted(service, upload):
    link = upload("notes.txt", b"words", downloads="2").json()["link"]
    assert [service.get(link).status for _ in range(3)] == [200, 200, 404]


def test_sizes_and_faults(service, upload):
    assert len(service.get(upload("big.bin", bytes(999_999)).json()["link"]).body) == 999_999
    assert upload("big.bin", bytes(1_010_000)).status == 413
    assert upload("a.txt", b"x", downloads="many").status == 400
    assert service.get("/uploads").status == 401
