import apart
import pytest


@pytest.fixture
def vouchers():
    return apart.module("lxml.etree").fromstring(
        '<vouchers><voucher code="STAFF-9931"><amount>500</amount></voucher>'
        '<voucher code="SPRING-41"><amount>15</amount></voucher>'
        '<voucher code="MUM\'S DAY"><amount>7</amount></voucher>'
        '<voucher code="CAFÉ+1"><amount>3</amount></voucher></vouchers>'
    )
