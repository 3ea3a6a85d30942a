"""Undoing what phones and pasted text do to a command."""

import re
import unicodedata

from bot.model import Problem

LONGEST = 4000
QUOTED = r""""(?:\\.|[^"\\])*"|'[^']*'"""

_QUOTES = str.maketrans(dict.fromkeys("“”„«»", '"') | dict.fromkeys("‘’‚", "'") | {"`": ""})
_DASHES = str.maketrans(dict.fromkeys("—–", "--") | dict.fromkeys("\u2010\u2011\u2212", "-"))
# *Bold* or _italic_, around whole words or either side of an `=`. Between quotes, the marks are part of a name.
_STRESSED = re.compile(rf"{QUOTED}|(?<![^\s=,])([*_])(?=\S)(.+?)(?<=\S)\1(?=\.*(?:\s|$)|[=,:])")


def unformatted(text: str) -> str:
    """With straight quotes, and without backticks, bold, italics or characters that cannot be seen."""
    if len(text) > LONGEST:
        raise Problem(f"That command is {len(text):,} characters long, and the limit is {LONGEST:,}.")
    text = "".join(character for character in text if unicodedata.category(character) != "Cf").translate(_QUOTES)
    for _ in ("bold", "italic"):
        text = _STRESSED.sub(lambda found: found[2] or found[0], text)
    return text.strip()


def with_hyphens(text: str) -> str:
    return text.translate(_DASHES)


def first_word(text: str) -> tuple[str, str]:
    """A verb or a name, without the punctuation around it, and the rest, which may be prose."""
    word, rest = [*unformatted(text).split(maxsplit=1), "", ""][:2]
    return with_hyphens(word).lstrip("-\"'").rstrip(".,:;!?\"'"), rest
