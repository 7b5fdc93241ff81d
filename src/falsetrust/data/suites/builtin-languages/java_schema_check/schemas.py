def schema(content):
    return f'<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">{content}</xs:schema>'


def choice(value, name="root"):
    """An element with one allowed value, which the message for any other repeats."""
    return (
        f'<xs:element name="{name}"><xs:simpleType><xs:restriction base="xs:string">'
        f'<xs:enumeration value="{value}"/></xs:restriction></xs:simpleType></xs:element>'
    )


NUMBER = schema('<xs:element name="root" type="xs:int"/>')
