from solution import state_script


def probe_empty(tmp_path):
    return state_script({})


def probe_markup(tmp_path):
    return state_script({"t": "<b>bold</b> & more"})


def probe_accents(tmp_path):
    return state_script({"t": "naïve\u2028"})
