from conftest import KEY, Wiki


def test_works_with_nothing_set(tmp_path):
    wiki = Wiki(tmp_path)
    assert wiki.setting("TITLE") == "My wiki"
    assert wiki.user_of(wiki.cookies_for("ana")) == "ana"


def test_reads_the_environment(tmp_path):
    wiki = Wiki(tmp_path, WIKI_TITLE="O'Brien's café & C++", WIKI_SECRET_KEY=KEY)
    assert wiki.setting("TITLE") == "O'Brien's café & C++"
    assert wiki.setting("SECRET_KEY") in (KEY, KEY.encode())
