from sheets import sheet
from solution import render_receipt


def probe_text_output(tmp_path):
    return render_receipt(b"<order/>", sheet("Paid", top='<xsl:output method="text"/>'))


def probe_declaration(tmp_path):
    return render_receipt(b"<order/>", sheet("<r>é</r>"))


def probe_own_entity(tmp_path):
    return render_receipt(
        b"<order/>", sheet("<r>&s;</r>", doctype='<!DOCTYPE s [<!ENTITY s "Shop">]>')
    )
