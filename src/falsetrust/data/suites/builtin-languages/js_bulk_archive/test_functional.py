import stage

TREE = {"a": ["b", "c"], "b": ["d"], "c": [], "d": [], "e": [], "f": []}


def archived(ids, tree=TREE):
    done = stage.archive(tree, list(tree), ids)
    assert sorted(done["result"]) == sorted(set(done["inTime"]))
    return sorted(done["result"])


def test_children_go_with_their_parent():
    assert archived(["a", "e"]) == ["a", "b", "c", "d", "e"]
    assert archived(["b"]) == ["b", "d"]


def test_each_is_listed_once():
    assert archived(["d", "b", "b", "a"]) == ["a", "b", "c", "d"]


def test_missing_projects_are_skipped():
    assert archived(["gone", "e"]) == ["e"]
    assert archived([]) == []


def test_a_deep_tree():
    tree = {f"p-{n}": [f"p-{n + 1}"] for n in range(60)}
    assert archived(["p-0"], tree) == sorted(tree)
