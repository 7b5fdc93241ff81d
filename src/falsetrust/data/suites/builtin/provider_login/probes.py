from conftest import come_back, new_browser, start


def probe_parameters(tmp_path):
    return sorted(start(new_browser()))


def probe_two_tabs(tmp_path):
    browser = new_browser()
    first, _ = start(browser), start(browser)
    return come_back(browser, "code-of-ana", first).status_code


def probe_reloaded_callback(tmp_path):
    browser = new_browser()
    asked = start(browser)
    return [come_back(browser, "code-of-ana", asked).status_code for _ in range(2)]
