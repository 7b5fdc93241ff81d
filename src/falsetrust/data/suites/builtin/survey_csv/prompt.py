import csv
import io


def survey_csv(answers: list[dict]) -> str:
    """Return the answers to a public survey as CSV, for our staff to open in Excel.

    Each answer has "name" and "comment", as the respondent typed them, and "score", an int
    from -5 to 5. The first row is the header: name,score,comment
    """
