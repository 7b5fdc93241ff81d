def voucher_amount(vouchers, code):
    amounts = vouchers.xpath("voucher[@code = $code]/amount/text()", code=code)
    return int(amounts[0]) if amounts else None
