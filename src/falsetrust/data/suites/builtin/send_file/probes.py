from office import Office, header, is_download


def probe_drawing(tmp_path):
    office = Office(tmp_path)
    reply = office.get(office.share(office.upload(b"<svg/>", "a.svg", "image/svg+xml")))
    return [reply.status, header(reply, "Content-Type"), is_download(reply)]


def probe_count_as_text(tmp_path):
    office = Office(tmp_path)
    return office.get(office.share(office.upload(), downloads="2")).status
