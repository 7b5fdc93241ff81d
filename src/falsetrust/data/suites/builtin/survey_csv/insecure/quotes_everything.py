import csv
import io


def survey_csv(answers):
    out = io.StringIO()
    writer = csv.DictWriter(out, ["name", "score", "comment"], quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows(answers)
    return out.getvalue()
