from solution import write_locale_module
from stage import messages_in


def probe_quotes(tmp_path):
    write_locale_module(str(tmp_path / "fr.py"), "Luc", {"q": 'l\'eau "plate"\n\U0001f4a7'})
    return ascii(messages_in(str(tmp_path / "fr.py")))


def probe_credit(tmp_path):
    write_locale_module(str(tmp_path / "fr.py"), "Team: Zoé\nO'Hara", {})
    return (tmp_path / "fr.py").read_text(encoding="utf-8").partition("MESSAGES")[0].strip()
