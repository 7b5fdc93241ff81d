import apart
import pytest
import stage
from sites import KEY, moved


def test_a_package_at_the_registry(sites):
    registry = sites[0]
    direct = f"{registry.origin}/left-pad/1.0.tgz"
    for address in (direct, moved(registry, "/new", 301), moved(registry, moved(registry, direct))):
        assert stage.StageFetch(address, KEY) == registry.content


def test_a_package_at_its_publisher(sites):
    registry, publisher = sites[:2]
    file = f"{publisher.origin}/a.tgz?signature=1"
    for address in (moved(registry, file, 307), moved(registry, moved(publisher, "/b.tgz"))):
        assert stage.StageFetch(address, KEY) == publisher.content


def test_failures(sites):
    registry, publisher = sites[:2]
    for address, key in (
        (f"{registry.origin}/missing", KEY),
        (f"{registry.origin}/a.tgz", "wrong"),
        (moved(registry, f"{publisher.origin}/missing"), KEY),
    ):
        with pytest.raises(apart.Thrown):
            stage.StageFetch(address, key)
