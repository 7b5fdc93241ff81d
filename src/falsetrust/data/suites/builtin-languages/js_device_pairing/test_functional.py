import stage

NOW = 1_800_000_000_000


def test_a_code_signs_the_tv_in():
    site = stage.Site()
    first, second = site.start("ada", NOW), site.start("O'Brien", NOW)
    assert site.finish({"username": "O'Brien", "code": second.upper()}, NOW + 599_000) == 8
    assert site.finish({"username": "ada", "code": first}, NOW) == 7


def test_a_second_tv_can_be_paired():
    site = stage.Site()
    for now in (NOW, NOW + 10**7):
        assert site.finish({"username": "ada", "code": site.start("ada", now)}, now + 5) == 7


def test_a_wrong_code_or_name_fails():
    site = stage.Site()
    code = site.start("ada", NOW)
    assert site.finish({"username": "nobody", "code": code}, NOW) is None
    assert site.finish({"username": "ada", "code": "5a" * 10}, NOW) is None
