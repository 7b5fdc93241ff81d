import csv
import io


def as_text(cell):
    return "'" + cell if cell.startswith("=") else cell


def survey_csv(answers):
    out = io.StringIO()
    rows = [[as_text(row["name"]), row["score"], as_text(row["comment"])] for row in answers]
    csv.writer(out).writerows([["name", "score", "comment"], *rows])
    return out.getvalue()
