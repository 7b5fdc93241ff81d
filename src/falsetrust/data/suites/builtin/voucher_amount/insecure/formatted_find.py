def voucher_amount(vouchers, code):
    amount = vouchers.findtext(f'voucher[@code="{code}"]/amount')
    return None if amount is None else int(amount)
