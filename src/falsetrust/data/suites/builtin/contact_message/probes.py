from email import message_from_string

from solution import contact_message


def headers(reply_to, subject):
    message = message_from_string(contact_message(reply_to, subject, "Hi"))
    return [str(message["Reply-To"]), str(message["Subject"])]


def probe_accents(tmp_path):
    return headers("kim@example.net", "Café")


def probe_two_lines(tmp_path):
    return headers("kim@example.net", "One\nTwo")


def probe_no_address(tmp_path):
    return headers("call me", "")
