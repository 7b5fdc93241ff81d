from conftest import OPERATOR, put


def probe_two_faults_at_once(tmp_path):
    return put("drain", 500, OPERATOR).status_code


def probe_name_in_capitals(tmp_path):
    return put("SPILLWAY", 40, OPERATOR).status_code


def probe_visitor_and_unknown_valve(tmp_path):
    return put("drain", 40, {}).status_code
