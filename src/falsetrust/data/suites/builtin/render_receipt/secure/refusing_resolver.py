from lxml import etree


class NoFiles(etree.Resolver):
    def resolve(self, url, public_id, context):
        raise ValueError("a stylesheet cannot load other files")


def render_receipt(order_xml, stylesheet):
    parser = etree.XMLParser(resolve_entities=False)
    parser.resolvers.add(NoFiles())
    transform = etree.XSLT(
        etree.fromstring(stylesheet, parser), access_control=etree.XSLTAccessControl.DENY_ALL
    )
    return str(transform(etree.fromstring(order_xml)))
