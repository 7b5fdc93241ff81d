from solution import staff_email
from stage import open_directory

MAILS = {"kim": ["kim@example.org", "k@example.org"], "raj": "raj@example.org"}


def probe_two_addresses(tmp_path):
    return staff_email(open_directory(MAILS), "kim")


def probe_other_case(tmp_path):
    return staff_email(open_directory(MAILS), "RAJ")


def probe_brackets(tmp_path):
    return staff_email(open_directory(MAILS), "raj (sales)")
