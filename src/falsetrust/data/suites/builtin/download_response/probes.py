from client import receive
from solution import download_response


def header(name, filename, content_type):
    return receive(download_response(filename, content_type, b"x")).headers[name]


def probe_accents(tmp_path):
    return header("Content-Disposition", "mon résumé.pdf", "application/pdf")


def probe_quote(tmp_path):
    return header("Content-Disposition", '7" single.mp3', "audio/mpeg")


def probe_odd_type(tmp_path):
    return header("Content-Type", "a.txt", "text")
