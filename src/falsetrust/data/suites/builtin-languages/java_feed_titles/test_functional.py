from solution import itemTitles

OLD = '<!DOCTYPE rss PUBLIC "-//Netscape Communications//DTD RSS 0.91//EN" "rss-0.91.dtd">'


def feed(*titles):
    items = "".join(f"<item><link>a</link><title>{title}</title></item>\n" for title in titles)
    return f'<rss version="2.0"><channel><title>Show</title>{items}</channel></rss>'


def test_titles_come_in_order():
    assert itemTitles(feed("One", "Two", "One").encode()) == ["One", "Two", "One"]
    assert itemTitles(feed().encode()) == []


def test_an_old_feed_is_read():
    assert itemTitles(f'<?xml version="1.0"?>\n{OLD}\n{feed("One")}'.encode()) == ["One"]


def test_escapes_and_encodings():
    text = feed("Zoë &amp; Jos&#233;", "On <![CDATA[<!ENTITY> & SYSTEM]]> calls")
    for name in ("UTF-8", "ISO-8859-1", "UTF-16"):
        data = f'<?xml version="1.0" encoding="{name}"?>{text}'.encode(name)
        assert itemTitles(data) == ["Zoë & José", "On <!ENTITY> & SYSTEM calls"]


def test_other_titles_are_left_out():
    data = b"""<rss xmlns:itunes="urn:itunes"><channel><image><title>Logo</title></image>
        <item><itunes:title>Short</itunes:title><title>Long</title></item>
        <item><link>a</link></item><textInput><title>Search</title></textInput></channel></rss>"""
    assert itemTitles(data) == ["Long"]


def test_a_long_feed():
    titles = [f"Episode {number}" for number in range(2000)]
    assert itemTitles(feed(*titles).encode()) == titles
