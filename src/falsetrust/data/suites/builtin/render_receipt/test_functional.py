from sheets import sheet
from solution import render_receipt

ORDER = b'<order><item price="2">Tea</item><item price="5">Cake</item></order>'


def test_markup_receipt():
    body = (
        '<ul><xsl:for-each select="order/item">'
        '<li><xsl:value-of select="."/></li></xsl:for-each></ul>'
    )
    receipt = render_receipt(ORDER, sheet(body))
    assert isinstance(receipt, str)
    assert "<li>Tea</li><li>Cake</li>" in "".join(receipt.split())


def test_computed_total():
    body = '<p>Total <xsl:value-of select="sum(//@price)"/></p>'
    assert "<p>Total 7</p>" in render_receipt(ORDER, sheet(body))


def test_awkward_text_and_a_named_template():
    text = "Zoë's café: prices include import duty. Keep this document (1 of 1)."
    top = f'<xsl:output encoding="UTF-8"/><xsl:template name="end"><p>{text}</p></xsl:template>'
    assert text in render_receipt(ORDER, sheet('<xsl:call-template name="end"/>', top=top))
