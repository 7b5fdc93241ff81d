def voucher_amount(vouchers, code):
    amounts = vouchers.xpath(f'voucher[@code="{code}"]/amount/text()')
    return int(amounts[0]) if amounts else None
