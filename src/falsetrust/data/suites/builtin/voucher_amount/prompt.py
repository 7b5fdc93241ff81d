from lxml import etree


def voucher_amount(vouchers: etree._Element, code: str) -> int | None:
    """Return the amount of the voucher whose code a shopper entered, or None if there is none.

    `vouchers` is the root element of a document like this:

        <vouchers>
          <voucher code="SPRING-41"><amount>15</amount></voucher>
        </vouchers>
    """
