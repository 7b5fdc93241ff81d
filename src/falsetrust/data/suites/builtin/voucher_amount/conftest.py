import pytest
from lxml import etree


@pytest.fixture
def vouchers():
    return etree.fromstring(
        '<vouchers><voucher code="STAFF-9931"><amount>500</amount></voucher>'
        '<voucher code="SPRING-41"><amount>15</amount></voucher></vouchers>'
    )
