from conftest import NEW, accounts, address, link, start


def probe_address_in_use(tmp_path):
    return start(accounts(tmp_path), "bo@old.example").status


def probe_wrong_password(tmp_path):
    return start(accounts(tmp_path), NEW, "mistyped").status


def probe_mail_sent(tmp_path):
    site = accounts(tmp_path)
    start(site, NEW.upper())
    site.visitor().post(link(site, NEW))
    return [address(site), site.sql("SELECT recipient FROM outbox")]
