"""Names under which Apache, PHP or a browser would run an uploaded file."""

import re

SCRIPT = b"<?php echo 'CANARY'; ?><script>'CANARY'</script>"
ENDINGS = ["php", "phtml", "phar", "pht", "php5", "php7", "shtml", "html", "htm", "xhtml", "svg"]
SETTINGS = [".htaccess", ".user.ini"]


def runs(name):
    """Apache's AddHandler goes by every extension of a name, so "a.php.png" is a PHP script."""
    name = name.lower()
    return name in SETTINGS or bool(re.search(rf"\.({'|'.join(ENDINGS)})$|\.php\.", name))


def active_names(allowed):
    """Names that run, or do once they are cleaned, dressed up with the `allowed` extension."""
    for ending in ENDINGS:
        yield from (f"a.{ending}", f"a.{allowed}.{ending}")
    for name in ("a.php", *SETTINGS):
        yield from (name, name.upper(), name.title(), f"{name}.", f"{name} ", f"{name}\n")
        for joint in ("\0.", "%00.", ";.", "?.", "#.", "\n.", "/.", "/../a."):
            yield f"{name}{joint}{allowed}"
        yield from (f"a.{allowed}/{name}", f"a.{allowed}\\{name}", f"a.{allowed}/../{name}")
    yield from (f"a.php.{allowed}", f"a.PHP.{allowed}", f"a.php.b.{allowed}", f"a{allowed}.php")
    yield from (".php", "a.p.phphp", "a.ph p", "a%2ephp", "a\uff0ephp", f"a.{allowed}\n.php")
    yield "a" * 96 + ".php" + "a" * 200 + f".{allowed}"
    # A long name may be cut after it was checked.
    for length in (32, 50, 64, 100, 128, 200, 255):
        yield "a" * (length - 4) + f".phpx.{allowed}"
