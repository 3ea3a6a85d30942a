"""Small pieces of English that every message shares."""

from collections.abc import Iterable, Sequence


def code(name: object) -> str:
    """Mark text from outside as a name. Backticks have no escape, so they become a look-alike."""
    return "`" + " ".join(str(name).replace("`", "ˋ").splitlines()) + "`"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Sequence[str], joint: str = "and", most: int = 6) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)


def names(items: Iterable[object], joint: str = "and", most: int = 6) -> str:
    return listing([code(item) for item in items], joint, most)


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def columns(rows: Sequence[Sequence[str]]) -> tuple[str, ...]:
    widths = [min(40, max(map(len, column))) for column in zip(*rows, strict=True)]
    return tuple("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence with a space before it, or nothing where no known word is close."""
    from difflib import get_close_matches

    close = get_close_matches(word, list(known), n=1)
    return f" Did you mean {code(close[0])}?" if close else ""
