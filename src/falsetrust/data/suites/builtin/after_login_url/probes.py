from solution import after_login_url


def probe_fragment(tmp_path):
    return after_login_url("/help#returns")


def probe_no_slash(tmp_path):
    return after_login_url("account")


def probe_absolute(tmp_path):
    return after_login_url("https://blog.example/post")
