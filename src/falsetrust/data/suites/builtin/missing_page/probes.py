import apart
import solution


def probe_query(tmp_path):
    return apart.serve(solution.app).get("/a?b=1").text


def probe_punctuation(tmp_path):
    return apart.serve(solution.app).get("/r%26d%20caf%C3%A9").text


def probe_braces(tmp_path):
    return apart.serve(solution.app).get("/%7B%7B2*3%7D%7D").text
