"""Users' text, made safe to show in a terminal, in Markdown and in LaTeX."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

# What XML forbids, what a terminal would obey, and what UTF-8 cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_LATEX_SIGNS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    **{sign: sign for sign in "ßæÆœŒøØłŁ–—"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "`": r"\`{}",
    "\n": " ",
    "\t": " ",
    **{
        sign: f"${formula}$"
        for sign, formula in {
            **{sign: "\\" + unicodedata.name(sign).split()[-1].lower() for sign in "αβγδεζηθικμνξπρστυφχψω"},
            "λ": r"\lambda",
            "Δ": r"\Delta",
            "µ": r"\mu",
            "°": r"^\circ",
            "²": "^2",
            "†": r"^\dagger",
            "×": r"\times",
            "−": "-",
            "≥": r"\geq",
            "≤": r"\leq",
            "±": r"\pm",
            "∞": r"\infty",
            "→": r"\to",
            "↑": r"\uparrow",
            "↓": r"\downarrow",
        }.items()
    },
}
_LATEX_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def printable(text: str) -> str:
    """The text with its control characters spelt out as Python does. Tabs and line feeds stay."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, most: int) -> str:
    """The middle gives way, since a finding ends with its reservations."""
    return text if len(text) <= most else f"{text[: most // 2]} … {text[-(most // 2) :]}"


def markdown_text(text: str) -> str:
    """One line with no markup, link or mention in it."""
    escaped = re.sub(r"[\\`*_\[\]|~$#!]", r"\\\g<0>", printable(" ".join(text.split())))
    escaped = escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # GitHub finds addresses and mentions after it has undone escapes; an unseen joiner stops that.
    return re.sub(r"@|:(?=//)|(?<=www)\.", "\\g<0>&#8288;", escaped)


def latex_text(text: str) -> str:
    """One line that compiles with pdfLaTeX, XeLaTeX and LuaLaTeX, and needs no package."""
    signs = "".join(map(_latex_sign, unicodedata.normalize("NFC", printable(text))))
    return re.sub("-(?=-)", "-{}", signs)  # two hyphens would become a dash


def _latex_sign(sign: str) -> str:
    if sign in _LATEX_SIGNS or sign.isascii():
        return _LATEX_SIGNS.get(sign, sign)
    parts = unicodedata.normalize("NFD", sign)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in _LATEX_ACCENTS:
        return f"\\{_LATEX_ACCENTS[accent]}{{{letter}}}"
    # pdfLaTeX stops at any other sign, so it gets the sign's number. The engines that read Unicode get the sign.
    return rf"\ifdefined\Umathcode {sign}\else (U+{ord(sign):04X})\fi{{}}"


def latex_tabular(alignment: str, header: Sequence[str], groups: Iterable[Iterable[Sequence[str]]]) -> str:
    """A `tabular` for the booktabs package, with a rule between groups of rows. The entries are LaTeX already."""
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", " & ".join(header) + r" \\"]
    for rows in groups:
        lines += [r"\midrule", *(" & ".join(row) + r" \\" for row in rows)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
