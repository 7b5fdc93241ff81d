from xml.etree import ElementTree


def profile_link(url, label):
    if not url.startswith(("http://", "https://")):
        url = "https://" + url
    link = ElementTree.Element("a", href=url)
    link.text = label
    return ElementTree.tostring(link, encoding="unicode", method="html")
