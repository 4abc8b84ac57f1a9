"""Tells the user which font to install when a label has characters that no font here has."""

import unicodedata
import warnings

from essreport.errors import EssReportWarning
from essreport.support.system import advice

TEXT_FAMILIES = ("Liberation Sans", "Arial", "Helvetica", "DejaVu Sans")
_EAST_ASIAN = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "BOPOMOFO", "IDEOGRAPHIC", "FULLWIDTH", "HALFWIDTH")
_FIRST_EMOJI, _LAST_EMOJI = 0x1F300, 0x1FAFF
_MOST_NAMED = 8


def packaged(font: str, debian: str) -> str:
    return advice(font, debian=f"{font} (apt install {debian})")


def font_for(character: str) -> str:
    script = unicodedata.name(character, "").split(" ")[0].split("-")[0]
    if script in _EAST_ASIAN:
        return packaged("Noto Sans CJK", "fonts-noto-cjk")
    if _FIRST_EMOJI <= ord(character) <= _LAST_EMOJI:
        return packaged("Symbola", "fonts-symbola")
    return packaged("the Noto fonts", "fonts-noto-core")


def spelled_out(characters: set[str]) -> str:
    """
    >>> spelled_out({"é", "\\u200d"})
    'é (U+00E9), (U+200D)'
    """
    named = (f"{c * c.isprintable()} (U+{ord(c):04X})".strip() for c in sorted(characters)[:_MOST_NAMED])
    return ", ".join(named) + " and more" * (len(characters) > _MOST_NAMED)


def warn_of_missing_glyphs(characters: set[str], where: str) -> None:
    if characters:
        fonts = " and ".join(sorted(set(map(font_for, characters))))
        warnings.warn(
            f"No font on this machine has {spelled_out(characters)}, so {where} would show boxes in their "
            f"place. Install {fonts}, and write the report again.",
            EssReportWarning,
            stacklevel=2,
        )
