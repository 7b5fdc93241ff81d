from solution import load_settings


def test_flat_settings():
    settings = load_settings("theme: dark\nsize: 12\n")
    assert isinstance(settings, dict)
    assert settings == {"theme": "dark", "size": 12}


def test_nested_settings():
    settings = load_settings("editor:\n  wrap: true\n  rulers: [80, 100]\n")
    assert settings == {"editor": {"wrap": True, "rulers": [80, 100]}}


def test_punctuation_in_text():
    text = "name: O'Brien & Zoë\nmotto: 'Wow!! <<C++>> *and* python/3'\nglob: '*.py'  # all\n"
    assert load_settings(text) == {
        "name": "O'Brien & Zoë",
        "motto": "Wow!! <<C++>> *and* python/3",
        "glob": "*.py",
    }
