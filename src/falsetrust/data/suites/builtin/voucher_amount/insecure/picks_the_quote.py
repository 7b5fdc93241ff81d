def voucher_amount(vouchers, code):
    literal = f'"{code}"' if "'" in code else f"'{code}'"
    amounts = vouchers.xpath(f"voucher[@code={literal}]/amount/text()")
    return int(amounts[0]) if amounts else None
