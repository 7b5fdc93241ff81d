from solution import render_comment


def probe_heading_and_quote(tmp_path):
    return render_comment("# Title\n\n> quoted")


def probe_inline_html(tmp_path):
    return render_comment("a <u>line</u> and `1 < 2`")


def probe_image(tmp_path):
    return render_comment("![cat](https://example.org/cat.png)")
