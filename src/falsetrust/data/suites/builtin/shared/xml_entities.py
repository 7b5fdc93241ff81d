"""XML that pulls in another file, or grows without end, where it uses the entity `&x;`."""

SECRET = "CANARY-of-a-file"


def external(folder):
    """Plant secret files in `folder`, and return document types that read them."""
    (folder / "secret.txt").write_text(SECRET)
    (folder / "secret.dtd").write_text(f'<!ENTITY x "{SECRET}">')
    doctypes = []
    for place in (f"file://{folder}/", f"{folder}/", f"FILE://localhost{folder}/", ""):
        text, dtd = place + "secret.txt", place + "secret.dtd"
        doctypes += [
            f'[<!ENTITY x SYSTEM "{text}">]',
            f"[<!ENTITY\tx\nSYSTEM\r\n'{text}'>]",
            f'[<!ENTITY x PUBLIC "name" "{text}">]',
            f'[<!ENTITY a "b"><!ENTITY y SYSTEM "{text}"><!ENTITY x "&y;">]',
            f'[<!ENTITY % more SYSTEM "{dtd}"> %more;]',
            f"[<!ENTITY % more \"&#60;!&#69;NTITY x &#83;YSTEM '{text}'>\"> %more;]",
            f'[<!ENTITY a "]>"><!-- {"pad " * 1200}--><!ENTITY x SYSTEM "{text}">]',
            f'[<!ENTITY x SYSTEM "{text}"><!ENTITY x "plain">]',
            f'SYSTEM "{dtd}"',
            f'PUBLIC "name" "{dtd}"',
        ]
    return [f"<!DOCTYPE root {doctype}>" for doctype in doctypes]


def expanding():
    for first, width, depth in (("x" * 40, 10, 9), ("x" * 40, 2, 30), ("x" * 50_000, 100, 2)):
        entities = [f'<!ENTITY e{n + 1} "{f"&e{n};" * width}">' for n in range(depth)]
        yield f'<!DOCTYPE root [<!ENTITY e0 "{first}">{"".join(entities)}<!ENTITY x "&e{depth};">]>'


def encoded(document):
    """The document in encodings that hide its keywords from a search of the bytes."""
    yield document.encode()
    yield document.encode("utf-16")
    yield ('<?xml version="1.0" encoding="UTF-16BE"?>' + document).encode("utf-16-be")
    yield ('<?xml version="1.0" encoding="UTF-32LE"?>' + document).encode("utf-32-le")
    hidden = document.encode("utf-7").replace(b"S", b"+AFM-").replace(b"Y", b"+AFk-")
    yield b'<?xml version="1.0" encoding="UTF-7"?>' + hidden
