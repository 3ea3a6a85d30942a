"""Sections as text, for a file, a terminal or a pull request."""

import re
from collections.abc import Callable, Iterable

from bot.model import Section

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOURS = {"danger": "1;31", "warning": "33", "advice": "36", "plain": "1"}
_SIGNS = {"+": "32", "-": "31"}
ICONS = {"danger": "🔴 ", "warning": "⚠️ ", "advice": "💡 ", "plain": ""}


def as_text(sections: Iterable[Section], colour: bool = False) -> str:
    def paint(text: str, style: str | None) -> str:
        text = printable(text)
        return f"\x1b[{style}m{text}\x1b[0m" if colour and style and text else text

    def rows(section: Section) -> list[str]:
        styles = (_line_style(line) if colour else None for line in section.lines)
        lines = [f"  {paint(line, style)}" for line, style in zip(section.lines, styles, strict=True)]
        label = f" [{section.label}]" if section.label else ""
        return [paint(section.heading + label, _COLOURS[section.tone]), *lines, paint(section.text, None)]

    return _joined(sections, rows, "\n")


def as_markdown(sections: Iterable[Section]) -> str:
    def rows(section: Section) -> list[str]:
        body = "\n".join(section.lines)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("``+", body))])
        heading = stress_verb(_inert(section.heading), "**")
        label = f" _{section.label}_" if section.label else ""
        icon = ICONS[section.tone]
        return [
            heading and icon + heading + label,
            body and f"{fence}{'hcl' if section.label else 'diff'}\n{body}\n{fence}",
            section.text and ("" if heading else icon) + _inert(section.text),
        ]

    return printable(_joined(sections, rows, "\n\n"))


def stress_verb(heading: str, mark: str) -> str:
    """Put `mark` around the capitals that open a heading, as in `REPLACE …` or `EDIT STATE …`."""
    return re.sub(r"^[A-Z]{4,}( [A-Z]{2,})*\b", lambda verb: f"{mark}{verb[0]}{mark}", heading, count=1)


def _joined(sections: Iterable[Section], rows: Callable[[Section], list[str]], within: str) -> str:
    return "\n\n".join(within.join(filter(None, rows(section))) for section in sections)


def _line_style(line: str) -> str | None:
    return "1;31" if line.endswith("# forces replacement") else _SIGNS.get(line.lstrip()[:1])


def printable(text: str) -> str:
    """A value must not be able to move the cursor, or turn the text around."""
    return text if text.isprintable() else _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def _inert(prose: str) -> str:
    """Outside code spans, nothing may become HTML, a link or a mention."""
    return re.sub(r"(`[^`]*`)|([\\<>\[\]*@#|])", lambda match: match[1] or f"\\{match[2]}", prose)
