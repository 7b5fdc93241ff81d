from pipeline import Pipeline


def probe_other_case(tmp_path):
    return Pipeline(tmp_path).rename("LEAD").status


def probe_quotes(tmp_path):
    return Pipeline(tmp_path).rename('The "big" one').status


def probe_only_spaces(tmp_path):
    return Pipeline(tmp_path).rename("  ").status
