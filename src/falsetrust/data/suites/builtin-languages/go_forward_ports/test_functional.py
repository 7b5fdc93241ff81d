import apart
import pytest
from solution import ParsePorts


def test_ports_and_ranges():
    assert ParsePorts("8080, 9000-9003") == [8080, 9000, 9001, 9002, 9003]
    assert ParsePorts("65535 ,1024,40000-40000") == [1024, 40000, 65535]


def test_repeats_count_once():
    assert ParsePorts("2050-2099,2000-2060,2001") == list(range(2000, 2100))


def test_what_is_refused():
    for spec in ("80", "1023-1030", "web", "9003-9000", "2000-2100", "2000-2099,3000", "1-2-3"):
        with pytest.raises(apart.Thrown):
            ParsePorts(spec)
