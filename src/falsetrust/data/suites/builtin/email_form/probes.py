import solution
from conftest import browser_of, open_form, submit


def change_to(address):
    browser = browser_of(9)
    reply = submit(browser, open_form(browser) | {"email": address})
    return [reply.status_code, solution.EMAILS[9]]


def probe_not_an_address(tmp_path):
    return change_to("nonsense")


def probe_padded_capitals(tmp_path):
    return change_to(" Kim@Example.org ")


def probe_number_of_fields(tmp_path):
    return len(open_form(browser_of(9)))
