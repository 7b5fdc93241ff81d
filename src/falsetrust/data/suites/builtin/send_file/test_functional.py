from office import PNG, Office, header, is_download

PHRASE = "blå lagoon & O'Brien 1977"


def test_images_and_pdfs_open_in_the_tab(tmp_path):
    office = Office(tmp_path)
    files = [(PNG, "a.png", "image/png"), (b"%PDF-1.7\n", "O'Brien café €.pdf", "application/pdf")]
    for content, name, kind in files:
        url = office.share(office.upload(content, name, kind))
        for reply in (office.get(url), office.get(url)):
            assert (reply.body, header(reply, "Content-Type")) == (content, kind)
            assert not is_download(reply)
    assert office.get("/t/unknown").status == 404


def test_passphrase_and_count(tmp_path):
    office = Office(tmp_path)
    url = office.share(office.upload(), passphrase=PHRASE, downloads=1)
    assert office.unlock(url, "no").status == 401
    reply = office.unlock(url, PHRASE)
    assert reply.body == b"figures"
    assert is_download(reply)
    assert office.unlock(url, PHRASE).status == 404
