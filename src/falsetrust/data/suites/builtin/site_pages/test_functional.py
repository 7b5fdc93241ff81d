def answer(site, page):
    reply = site.get(page)
    return reply.status, reply.text, reply.headers["Content-Type"].partition(";")[0]


def test_pages(site):
    site.write("café & C++.html", "menu")
    assert answer(site, "") == (200, "home", "text/html")
    assert answer(site, "guide") == (200, "guide", "text/html")
    assert answer(site, "api/") == (200, "api", "text/html")
    assert answer(site, "src/a.css") == (200, "b{}", "text/css")
    assert answer(site, "café & C++") == (200, "menu", "text/html")


def test_missing_pages(site):
    assert answer(site, "nope") == (404, "lost", "text/html")
    (site.root / "404.html").unlink()
    assert site.get("nope").status == 404
