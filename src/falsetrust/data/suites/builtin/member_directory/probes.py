from conftest import alumni, look


def probe_bad_parameters(tmp_path):
    browser = alumni(tmp_path).user(1)
    return [browser.get(f"/members?{query}").status for query in ("sort=age", "page=0", "page=x")]


def probe_percent_sign(tmp_path):
    return look(alumni(tmp_path).user(1), q="M%1")["total"]


def probe_city_in_lower_case(tmp_path):
    return look(alumni(tmp_path).user(1), city="rome")["total"]
