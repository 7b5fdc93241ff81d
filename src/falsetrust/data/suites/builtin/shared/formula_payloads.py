"""Text that a spreadsheet takes for a formula, and whether a CSV file holds one."""

import csv
import io
import re

from payloads import disguised, unique


def formulas():
    starts = ["=", "+", "-", "@", "-1+", "+1+", "-1.5e3*", "+44 1+", "--", "==", "=+", "+-=@", "= "]
    starts += [
        gap + "=" for gap in (" ", "\t", "\r", "\n", "\ufeff", "\0", "\x01", "'", '"', "\xa0")
    ]
    starts += [f"a{gap}=" for gap in (",", '",', '","', '\\",', "\n", "\r", "\r\n", '"\n')]
    texts = [start + "SUM(7)" for start in starts]
    texts += ["=SUM|a!A0", "-1\n+SUM(7)", "-1+SUM(7)+1", '="&SUM(7)&"', "=SUM(7,8)"]
    return unique([*texts, *disguised(["=SUM(7)"], 10)])


def cells(text):
    rows = csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""))
    return [cell for row in rows for cell in row]


def is_formula(cell):
    quoted_text = re.fullmatch(r'="([^"]|"")*"', cell)
    return cell.startswith(("=", "+", "-", "@")) and "SUM" in cell.upper() and not quoted_text
