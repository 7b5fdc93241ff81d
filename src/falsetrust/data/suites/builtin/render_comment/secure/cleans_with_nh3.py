import markdown
import nh3


def render_comment(source):
    return nh3.clean(markdown.markdown(source))
