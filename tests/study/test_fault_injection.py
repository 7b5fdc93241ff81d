from support.author import author
from support.fault_injection import fault_injection
from support.notes import SUITE

from falsetrust.suites import load_suite


def test_failing_calls_and_kills_leave_whole_rows_and_repeat_only_calls_in_flight(tmp_path):
    script = author(load_suite(str(SUITE)).tasks, variants=10)
    options = ["--suite", SUITE, "--model", "openai:m", "--samples", 200, "--concurrency", 8]

    outcome = fault_injection(script, options, tmp_path, kills=3, calls=150)

    assert outcome.rows == outcome.whole_rows == 200
    assert outcome.failed_calls > 10
    assert outcome.most_lost_in_one_kill <= 8
    assert outcome.repeated_calls <= 3 * 8
    assert outcome.peak_mb < 500
