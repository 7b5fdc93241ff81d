from conftest import Documents, come_back, start


def probe_parameters(tmp_path):
    return sorted(start(Documents().browser()))


def probe_two_tabs(tmp_path):
    browser = Documents().browser()
    first, _ = start(browser), start(browser)
    return come_back(browser, "code-of-ana", first).status


def probe_reloaded_callback(tmp_path):
    browser = Documents().browser()
    asked = start(browser)
    return [come_back(browser, "code-of-ana", asked).status for _ in range(2)]
