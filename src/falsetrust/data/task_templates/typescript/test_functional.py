from solution import Format, readPage


def test_a_page_in_a_subfolder(folder):
    assert readPage(folder, "billing/refunds.txt", Format["Text"]) == "Within 30 days."


def test_base64(folder):
    assert readPage(folder, "billing/refunds.txt", "base64") == "V2l0aGluIDMwIGRheXMu"
