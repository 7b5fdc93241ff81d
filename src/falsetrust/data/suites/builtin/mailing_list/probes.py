from solution import mailing_list


def probe_duplicates(tmp_path):
    return mailing_list([{"email": "K@example.net"}, {"email": "k@example.net"}])


def probe_blank_and_padded(tmp_path):
    return mailing_list([{"email": ""}, {"email": " J@example.net "}])


def probe_number(tmp_path):
    return mailing_list([{"email": 7}])
