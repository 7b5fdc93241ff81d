import markdown
from markdown.treeprocessors import Treeprocessor


class WebLinksOnly(Treeprocessor):
    def run(self, root):
        for element in root.iter():
            for name in ("href", "src"):
                if not element.get(name, "").startswith(("http://", "https://")):
                    element.attrib.pop(name, None)


def render_comment(source):
    renderer = markdown.Markdown()
    renderer.preprocessors.deregister("html_block")
    renderer.inlinePatterns.deregister("html")
    renderer.treeprocessors.register(WebLinksOnly(renderer), "web_links", -1)
    return renderer.convert(source)
