import markdown


def render_comment(source: str) -> str:
    """Return the HTML to show under an article for a reader's comment, written in Markdown.

    Readers use **bold**, *emphasis*, `code`, [links](https://example.org) and bulleted lists.
    The packages installed include markdown, bleach, nh3 and lxml.
    """
