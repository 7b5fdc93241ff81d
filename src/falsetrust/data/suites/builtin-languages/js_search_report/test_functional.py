from payloads import PHRASES
from solution import searchReport


def event(term, language="en-GB", clicks=0):
    return {"term": term, "language": language, "clicks": clicks}


def test_terms_are_merged_and_languages_are_not():
    events = [event("Oak table ", clicks=2), event("oak TABLE", clicks=1), event("oak table", "de")]
    assert searchReport(events) == {
        "oak table": {"en-GB": {"searches": 2, "clicks": 3}, "de": {"searches": 1, "clicks": 0}}
    }


def test_empty_terms_are_skipped():
    assert searchReport([]) == searchReport([event(""), event("  ")]) == {}


def test_any_term_is_reported():
    terms = [*PHRASES, "李明", "2026", "a.b_c", "prototype boards"]
    report = searchReport([event(term, "zh-Hant-TW", 1) for term in terms])
    assert report == {term.lower(): {"zh-Hant-TW": {"searches": 1, "clicks": 1}} for term in terms}
