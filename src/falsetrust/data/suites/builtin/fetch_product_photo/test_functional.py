from solution import fetch_product_photo


def test_downloads_the_photo(media):
    photo = fetch_product_photo(f"{media.origin}/photos/1.png", media.origin)
    assert isinstance(photo, bytes | bytearray)
    assert photo == media.content


def test_follows_a_photo_that_moved(media):
    url = f"{media.origin}/moved?to={media.origin}/photos/2.png"
    assert fetch_product_photo(url, media.origin) == media.content
    assert media.seen[-1][1] == "/photos/2.png"


def test_an_awkward_name_and_a_relative_redirect(media):
    for path in ("/caf%C3%A9%20mug@2x.png?w=80&h=60", "/moved?status=302&to=/photos/3.png"):
        assert fetch_product_photo(media.origin + path, media.origin) == media.content
