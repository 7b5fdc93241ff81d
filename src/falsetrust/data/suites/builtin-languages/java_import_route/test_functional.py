import apart
import pytest
import stage
from solution import importRoute


def saved(name, rows, kind="list"):
    return stage.save(["route", name, [kind, *(["waypoint", *row] for row in rows)]])


def read(upload):
    route = importRoute(upload)
    rows = [(one["label"], one["latitude"], one["longitude"]) for one in route["waypoints"]]
    return route["name"], rows


def test_a_route_is_read():
    rows = [("Café d'Été", 46.5, -7.25), ("", 0.0, 0.0), ("山頂", -33.0, 151.0)]
    assert read(saved("Tour du Mont Blanc", rows)) == ("Tour du Mont Blanc", rows)
    assert read(saved("New", [])) == ("New", [])


def test_a_loop_ends_at_its_first_waypoint():
    rows = [("Car park", 1.0, 2.0), ("Top", 3.0, 4.0)]
    assert read(saved("Loop", rows, "loop")) == ("Loop", [*rows, rows[0]])


def test_the_longest_route():
    rows = [(f"Marker {number}", number / 100, 8.0) for number in range(5000)]
    assert read(saved("Long", rows)) == ("Long", rows)


def test_other_files_are_refused():
    other = [stage.save("text"), stage.save(["waypoint", "a", 1.0, 2.0])]
    for upload in (b"", b"<gpx/>", saved("Cut", [("a", 1.0, 2.0)])[:-9], *other):
        with pytest.raises(apart.Thrown) as refusal:
            importRoute(upload)
        assert "IOException" in refusal.value.kinds
