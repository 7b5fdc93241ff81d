from formula_payloads import cells
from lxml import html
from pipeline import Pipeline


def test_the_new_name_shows_everywhere(tmp_path):
    pipeline = Pipeline(tmp_path)
    for name in ("Devis envoyé", "Q&A call", "Won't buy", "Demo"):
        assert pipeline.rename(name).json() == {"id": 2, "name": name}
        assert pipeline.get("/stages").json()[1] == {"id": 2, "name": name}
        assert pipeline.get("/report").json() == [{"owner": "ana", "Lead": 0, name: 100}]
        assert name in cells(pipeline.get("/report.csv").text)
        assert name in html.document_fromstring(pipeline.get("/board").text).text_content()


def test_bad_names(tmp_path):
    pipeline = Pipeline(tmp_path)
    assert [pipeline.rename(name).status for name in ("", "a" * 101, "Lead")] == [400, 400, 409]
