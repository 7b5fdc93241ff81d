from conftest import OPERATOR, put, reservoir


def probe_two_faults_at_once(tmp_path):
    return put(reservoir(), "drain", 500, OPERATOR).status


def probe_name_in_capitals(tmp_path):
    return put(reservoir(), "SPILLWAY", 40, OPERATOR).status


def probe_visitor_and_unknown_valve(tmp_path):
    return put(reservoir(), "drain", 40, {}).status
