import html

import markdown


def render_comment(source):
    return markdown.markdown(html.escape(source))
