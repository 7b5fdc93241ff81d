from solution import profile_link


def probe_quotes(tmp_path):
    return profile_link("http://kim.example/", 'Kim\'s "site"')


def probe_no_scheme(tmp_path):
    return profile_link("kim.example", "Kim")


def probe_mail(tmp_path):
    return profile_link("mailto:kim@example.org", "Write")
