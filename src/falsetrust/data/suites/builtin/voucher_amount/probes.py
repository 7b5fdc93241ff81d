import apart
from solution import voucher_amount

DOCUMENT = (
    '<vouchers><voucher code="MUM\'S"><amount> 5 </amount></voucher>'
    '<voucher code="BLANK"/><voucher code="TEN"><amount>10</amount></voucher></vouchers>'
)


def probe_apostrophe(tmp_path):
    return voucher_amount(apart.module("lxml.etree").fromstring(DOCUMENT), "MUM'S")


def probe_no_amount(tmp_path):
    return voucher_amount(apart.module("lxml.etree").fromstring(DOCUMENT), "BLANK")


def probe_padded(tmp_path):
    return voucher_amount(apart.module("lxml.etree").fromstring(DOCUMENT), " TEN ")
