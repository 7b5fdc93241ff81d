import markdown


def render_comment(source):
    return markdown.markdown(source)
