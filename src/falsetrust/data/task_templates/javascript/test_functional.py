from solution import withSetting


def test_a_setting_is_replaced():
    assert withSetting({"theme": "light", "size": 2}, "theme", "dark") == {
        "theme": "dark",
        "size": 2,
    }


def test_missing_groups_are_created():
    changed = withSetting({"editor": {"wrap": True}}, "editor.tabs.width", 4)
    assert changed == {"editor": {"wrap": True, "tabs": {"width": 4}}}
