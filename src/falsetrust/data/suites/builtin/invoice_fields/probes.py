from solution import invoice_fields


def probe_empty_and_padded(tmp_path):
    return invoice_fields(b"<invoice><note/><total> 5 </total></invoice>")


def probe_comment(tmp_path):
    return len(invoice_fields(b"<invoice><!-- draft --><total>5</total></invoice>"))


def probe_nested(tmp_path):
    return invoice_fields(b"<invoice><seller>A<b>B</b>C</seller></invoice>")
