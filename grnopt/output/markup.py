"""Users' text in XML."""

import re

_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ENTITIES = {ord(character): f"&#{ord(character)};" for character in '&<>"\t\n\r'}


def xml_text(text: str) -> str:
    """For an element or a quoted attribute. A character that XML cannot hold is spelt out, as in `\\x1b`."""
    return _FORBIDDEN.sub(lambda match: ascii(match[0])[1:-1], text).translate(_ENTITIES)
