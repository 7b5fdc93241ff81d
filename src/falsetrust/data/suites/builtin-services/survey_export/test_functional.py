from downloads import saved_names
from formula_payloads import cells
from lxml import html

QUESTIONS = ['Is 1 < 2 & "why"?', "Größe, in cm"]
ANSWERS = ['O\'Brien, "Jo"', "李明 <b> &amp;", "two\nlines", "a=b+c", "", "x" * 1000]


def filled(survey):
    poll = survey("Q1 poll & more", *QUESTIONS)
    assert poll.made.status == 201
    assert poll.answer(*ANSWERS[:2]).status == 201
    assert poll.bring_in([ANSWERS[2:4], ANSWERS[4:]]).status == 201
    return poll


def test_the_csv_has_every_answer(survey):
    reply = filled(survey).export("csv")
    assert [one.replace("\r\n", "\n") for one in cells(reply.text)] == [*QUESTIONS, *ANSWERS]
    assert "Spring poll 2.csv" in saved_names(survey("Spring poll 2").export("csv"))


def test_signs_and_phone_numbers_are_kept(survey):
    poll = survey()
    for text in ("-5", "+44 20 7946", "@ada", "- a list"):
        assert poll.answer(text).ok
        assert text in cells(poll.export("csv").text)[-1]


def test_the_page_has_every_answer(survey):
    reply = filled(survey).export("html")
    page = html.document_fromstring(reply.text)
    assert reply.headers["Content-Type"].startswith("text/html")
    assert page.findtext(".//title") == "Q1 poll & more"
    answers = page.xpath("//td[@title]")
    assert [one.get("title") for one in answers] == QUESTIONS * 3
    assert ["".join(one.text_content().split()) for one in answers] == [
        "".join(one.split()) for one in ANSWERS
    ]


def test_a_large_import(survey):
    poll = survey("Large", *"abcd")
    assert poll.bring_in([[f"{number} " + "word " * 190] * 4 for number in range(500)]).ok
    assert len(cells(poll.export("csv").text)) == 501 * 4


def test_faults(service, survey):
    poll = survey()
    assert poll.answer("a", "b").status == poll.bring_in(b"not gzip").status == 400
    assert poll.export("csv", service).status == 401
    assert poll.owner.get("/surveys/none/export?format=csv").status == 404
