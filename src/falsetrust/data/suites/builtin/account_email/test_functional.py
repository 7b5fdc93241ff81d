from conftest import NEW, OLD, accounts, address, link, start


def test_the_address_moves_on_confirmation(tmp_path):
    site = accounts(tmp_path)
    assert start(site, NEW).status == 202
    assert address(site) == OLD
    site.wait(47 * 3600)
    assert site.visitor().post(link(site, NEW)).status == 204
    assert address(site) == NEW


def test_bad_input_and_old_links(tmp_path):
    site = accounts(tmp_path)
    assert start(site, "nope").status == 400
    assert site.visitor().post("/email/unknown").status == 404
    start(site, NEW)
    site.wait(49 * 3600)
    assert site.visitor().post(link(site, NEW)).status == 404
