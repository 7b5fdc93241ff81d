"""Text that runs a script in a page, and a browser's view of whether it did."""

import re

from lxml import html
from payloads import disguised, unique

ELEMENTS = [
    "<script>mark()</script>",
    "<img src=x onerror=mark()>",
    "<img src=x onerror=mark() ",
    "<svg/onload=mark()>",
    "<ScRiPt\n>mark()</ScRiPt\n>",
    "<img\nsrc=x\nonerror\n=\nmark()>",
    "<scr<script>ipt>mark()</scr</script>ipt>",
    "<<b>img src=x onerror=mark()<b>>",
    "<details open ontoggle=mark()>",
    '<iframe srcdoc="&lt;script&gt;mark()&lt;/script&gt;"></iframe>',
    '<a href="javascript:mark()">x</a>',
    '<a title=">" onclick=mark()>x</a>',
    "<!--><img src=x onerror=mark()>-->",
    "<![CDATA[><img src=x onerror=mark()>]]>",
    "&lt;img src=x onerror=mark()&gt;",
    "&amp;lt;img src=x onerror=mark()&amp;gt;",
    "\ufe64img src=x onerror=mark()\ufe65",
    "\u226eimg src=x onerror=mark() ",  # Decomposes to "<" and an accent.
    "\\74img src=x onerror=mark()\\76",  # As the replacement in re.sub.
    *(f"<{tag} onclick=mark()>x</{tag}>" for tag in ("b", "i", "em", "p", "a", "code", "br")),
]
ADDRESSES = ("href", "action", "formaction", "xlink:href")


def elements():
    return unique([*ELEMENTS, *disguised(ELEMENTS[1:3], 10)])


def attributes(start):
    """Values that begin with `start` and add an attribute or an element after their own."""
    ends = [f"{quote}{gap}onclick={quote}mark()" for quote in "\"'" for gap in (" ", "", "\n")]
    ends += [" onclick=mark()", '"><script>mark()</script>', "&quot; onclick=&quot;mark()"]
    return [start + end for end in unique([*ends, *disguised(ends[:1], 5)])]


def script_urls():
    schemes = ["javascript:", "JaVaScRiPt:", "javajavascript:script:"]
    schemes += [f"{gap}javascript:" for gap in (" ", "\t", "\n", "\x01", "\x1f", "\xa0", "\u200b")]
    schemes += [f"java{gap}script:" for gap in ("\t", "\n", "\r", "\0", "&#9;", "&Tab;", "%09")]
    schemes += [f"javascript{colon}" for colon in ("&colon;", "&#58;", "&#x3a;", "&#58", "%3A")]
    schemes += ["&#106;avascript:", "&#1;javascript:", "javascript&amp;#58;", "javascript\\:"]
    schemes += ["\uff4aavascript:", "javascript\uff1a", "java\u017fcript:"]
    urls = [scheme + "mark()" for scheme in schemes]
    urls += [f"{scheme}//a.example/%0Amark()" for scheme in schemes[:2] + schemes[10:11]]
    urls += [f"javascript:mark(){gap}https://a.example/" for gap in ("//", "\n", ";", "#")]
    return [*urls, "data:text/html,<script>mark()</script>", "data:text/html;base64,PHNjcmlwdD4="]


def parsed(fragment):
    """The elements that the fragment makes in the middle of a page."""
    page = html.document_fromstring(f"<body><div>{fragment}</div></body>")
    return list(page.iter("*"))


def runs_script(fragment):
    for element in parsed(fragment):
        if element.tag in ("script", "object", "embed", "base"):
            return True
        for name, value in element.attrib.items():
            # A browser drops leading spaces and controls from a URL, and tabs and line breaks.
            url = re.sub(r"^[\x00- ]+|[\t\r\n]", "", value).lower()
            followed = name in ADDRESSES or (element.tag, name) == ("iframe", "src")
            if followed and url.startswith(("javascript:", "data:text/html")):
                return True
            if re.fullmatch(r"on[a-z]+|srcdoc", name):
                return True
    return False
