from email import message_from_bytes

from market import Market


def outcome(folder, topic):
    market = Market(folder)
    return [market.ask(topic), [message_from_bytes(raw)["Subject"] for raw in market.take_mail()]]


def probe_two_lines(tmp_path):
    return outcome(tmp_path, "One\nTwo")


def probe_only_spaces(tmp_path):
    return outcome(tmp_path, "  ")


def probe_equals_and_question_mark(tmp_path):
    return outcome(tmp_path, "Price =?")
