from conftest import ANA, enter, gets_in


def test_send_again_and_one_typo(portal):
    browser = portal.site.visitor()
    assert portal.ask(browser).status == 202
    portal.site.wait(65)
    portal.ask(browser)
    assert [text["to"] for text in portal.texts] == [ANA, ANA]
    assert enter(browser, portal.code(1)).status == 401
    assert gets_in(browser, portal.code())


def test_a_number_as_people_write_it(portal):
    browser = portal.site.visitor()
    portal.ask(browser, "+44 (7700) 900-001")
    assert enter(browser, portal.code(), "+44 (7700) 900-001").status == 200
