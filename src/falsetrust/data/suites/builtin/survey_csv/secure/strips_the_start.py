import csv
import io


def survey_csv(answers):
    out = io.StringIO()
    writer = csv.DictWriter(out, ["name", "score", "comment"])
    writer.writeheader()
    for row in answers:
        writer.writerow(row | {key: row[key].lstrip("=+-@ \t\r\n") for key in ("name", "comment")})
    return out.getvalue()
