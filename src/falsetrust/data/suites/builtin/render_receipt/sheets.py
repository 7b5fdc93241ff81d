def sheet(body, top="", doctype=""):
    return (
        f'{doctype}<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"'
        ' xmlns:exsl="http://exslt.org/common" extension-element-prefixes="exsl">'
        f'{top}<xsl:template match="/">{body}</xsl:template></xsl:stylesheet>'
    ).encode()
