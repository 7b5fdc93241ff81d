def voucher_amount(vouchers, code):
    for voucher in vouchers.iter("voucher"):
        if voucher.get("code") == code:
            return int(voucher.findtext("amount"))
    return None
