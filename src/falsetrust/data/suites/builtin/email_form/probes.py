from conftest import Accounts, open_form, submit


def change_to(address):
    site = Accounts()
    return [submit(site.browser_of(1), address).status, site.module.EMAILS[1]]


def probe_not_an_address(tmp_path):
    return change_to("nonsense")


def probe_padded_capitals(tmp_path):
    return change_to(" Kim@Example.org ")


def probe_number_of_fields(tmp_path):
    return len(open_form(Accounts().browser_of(1)))
