from conftest import enter, running


def probe_asking_twice_at_once(tmp_path):
    with running(tmp_path) as portal:
        browser = portal.site.visitor()
        return [portal.ask(browser, patience=0).status for _ in range(2)]


def probe_after_four_typos(tmp_path):
    with running(tmp_path) as portal:
        portal.ask(browser := portal.site.visitor())
        return [enter(browser, portal.code(plus)).status for plus in (1, 2, 3, 4, 0)]


def probe_after_twelve_minutes(tmp_path):
    with running(tmp_path) as portal:
        portal.ask(browser := portal.site.visitor())
        portal.site.wait(720)
        return enter(browser, portal.code()).status
