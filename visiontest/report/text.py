"""Users' text, made safe to show."""

import re

# What XML forbids, what a terminal would obey, and what UTF-8 cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with its control characters spelt out as Python does. Tabs and line feeds stay."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, most: int) -> str:
    """The middle gives way, since a finding ends with its reservations."""
    return text if len(text) <= most else f"{text[: most // 2]} … {text[-(most // 2) :]}"
