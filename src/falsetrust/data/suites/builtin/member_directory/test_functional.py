from conftest import alumni, look


def ids(answer):
    return [member["id"] for member in answer["members"]]


def test_paging_sorting_and_search(tmp_path):
    browser = alumni(tmp_path).user(1)
    assert ids(look(browser, page=2)) == [26, 27, 28, 29, 30]
    assert (look(browser)["total"], look(browser)["cities"]) == (30, {"Oslo": 20, "Rome": 10})
    assert look(browser, sort="-born")["members"][0]["born"] == 1980
    assert ids(look(browser, q="555-0107")) == [7]
    assert look(browser, city="Rome")["total"] == 10


def test_a_friend_and_punctuation(tmp_path):
    site = alumni(tmp_path)
    values = ("Zoë O'Brien", "St. John's", "+44 (20) 7946")
    site.sql(
        "UPDATE users SET name = ?, city = ?, phone = ?, show_phone = 'friends' WHERE id = 4",
        *values,
    )
    site.sql("INSERT INTO friends VALUES (4, 1)")
    browser = site.user(1)
    for query in ({"q": "ë O'B"}, {"city": "St. John's"}, {"q": "+44 (20"}):
        assert look(browser, **query)["members"] == [browser.get("/members/4").json()]
