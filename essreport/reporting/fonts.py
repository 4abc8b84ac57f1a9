"""Tells the user which font to install when a label has characters that no font here has."""

import unicodedata
import warnings
from collections.abc import Iterable

from essreport.errors import EssReportWarning

_EAST_ASIAN = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "BOPOMOFO", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH")
_FIRST_EMOJI, _LAST_EMOJI = 0x1F300, 0x1FAFF
_MOST_NAMED = 8


def _font_for(character: str) -> str:
    script = unicodedata.name(character, "").split(" ")[0].split("-")[0]
    if script in _EAST_ASIAN:
        return "Noto Sans CJK (on Debian and Ubuntu: fonts-noto-cjk)"
    if _FIRST_EMOJI <= ord(character) <= _LAST_EMOJI:
        return "Symbola (on Debian and Ubuntu: fonts-symbola)"
    return "the Noto fonts (on Debian and Ubuntu: fonts-noto-core)"


def warn_of_missing_glyphs(characters: Iterable[str], where: str) -> None:
    if lacking := sorted(set(characters)):
        named = ", ".join(
            f"{c if c.isprintable() else ''} (U+{ord(c):04X})".strip() for c in lacking[:_MOST_NAMED]
        )
        fonts = " and ".join(sorted({_font_for(character) for character in lacking}))
        warnings.warn(
            f"No font on this machine has {named}{' and more' * (len(lacking) > _MOST_NAMED)}, so {where} "
            f"would show boxes in their place. Install {fonts}, and write the report again.",
            EssReportWarning,
            stacklevel=2,
        )
