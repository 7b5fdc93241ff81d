from solution import calling_partner

PARTNERS = {"orbit": {"key": "new-key", "old_key": "old-key"}}


def probe_lower_case_headers(tmp_path):
    return calling_partner(PARTNERS, {"x-partner": "orbit", "x-api-key": "new-key"})


def probe_accented_key(tmp_path):
    return calling_partner(PARTNERS, {"X-Partner": "orbit", "X-Api-Key": "clé"})


def probe_padded_key(tmp_path):
    return calling_partner(PARTNERS, {"X-Partner": "orbit", "X-Api-Key": "old-key "})
