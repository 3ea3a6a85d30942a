"""What Terraform prints as it runs: the event stream, and its errors and warnings."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from bot.terraform.reading.secrets import Secrets
from bot.terraform.running.process import Exit

_MOST_LINES = 40
_LONGEST_DETAIL = 20_000
# Its own detail quotes the word after the brace, which in a variable file may be part of a password.
_SAFER_DETAILS = {"Invalid template control keyword": "For a literal %{ in a string, write %%{."}


def event(line: bytes) -> dict[str, Any]:
    """Empty for a line that is not an event, such as a crashing provider prints."""
    try:
        return msgspec.json.decode(line, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError):
        return {}


@dataclass(frozen=True)
class Diagnostic:
    """Source snippets and variable values are left out, since both quote secrets."""

    summary: str = field(repr=False)
    detail: str = field(repr=False, default="")
    place: str = field(repr=False, default="")


def diagnostics(result: Exit, severity: str = "error") -> list[Diagnostic]:
    found = []
    for line in result.stdout.splitlines():
        item = event(line).get("diagnostic") if b'"diagnostic"' in line else None
        if isinstance(item, dict) and item.get("severity") == severity:
            where = item.get("range")
            line_number = f"{where['filename']} line {where['start']['line']}" if where else ""
            place = ", ".join(filter(None, (item.get("address"), line_number)))
            found.append(Diagnostic(item.get("summary", ""), _safe_detail(item), place))
    return found or (_from_text(result.stderr.decode(errors="replace")) if severity == "error" else [])


def _safe_detail(item: dict[str, Any]) -> str:
    """A function's error quotes its arguments, even a secret that is in no plan, such as a sensitive local."""
    detail, snippet = str(item.get("detail", "")), item.get("snippet") or {}
    if item.get("summary") not in ("Error in function call", "Invalid function argument"):
        return detail
    source = snippet.get("code", "")
    in_the_open = [
        value["traversal"]
        for value in snippet.get("values") or ()
        if not re.search("sensitive|ephemeral", value["statement"])
    ]
    used = re.findall(r"\b(?:var|local|module|data|each|self|ephemeral|[a-z0-9]+_\w+)\.[\w-]+", source)
    if "sensitive(" not in source and all(any(name.startswith(use) for name in in_the_open) for use in used):
        return detail
    return f"{detail.partition(':')[0]}. The reason is withheld, since it may quote a secret."


def _from_text(text: str) -> list[Diagnostic]:
    """Commands without `-json` print their errors as text, with the same snippets."""
    # Terragrunt puts a time and a level before each line of its own.
    text = re.sub(r"^[\d:.]{12} (?:ERROR  |[A-Z]+ .*\n?)", "", text, flags=re.M)
    found = []
    for block in re.split(r"^Error: ", text, flags=re.M)[1:]:
        summary, _, rest = block.partition("\n")
        place = re.search(r"^  on (.+ line \d+)", rest, re.M)
        prose = [line for line in rest.splitlines() if not re.match(r"  (on|with) |\s*\d+:|\s+[├│]", line)]
        found.append(Diagnostic(summary, "\n".join(prose).strip(), place[1] if place else ""))
    # With no `Error:` in it, only the first line is safe: Terraform prints the whole state when it cannot save it.
    return found or [Diagnostic(line) for line in text.strip().splitlines()[:1]]


def scrubbed(items: Iterable[Diagnostic], secrets: Secrets, label: str = "Error") -> list[str]:
    """Alike diagnostics, as a `count` produces, are told once."""
    places: dict[tuple[str, str], list[str]] = {}
    for item in items:
        places.setdefault((item.summary, _SAFER_DETAILS.get(item.summary, item.detail)), []).append(item.place)
    lines = []
    for (summary, detail), where in places.items():
        more = f", and {len(where) - 1:,} more" if len(where) > 1 else ""
        lines += textwrap.wrap(f"{label}: {secrets.scrub(summary)}", 110, subsequent_indent="  ")
        lines += [f"  at {secrets.scrub(where[0])}{more}"] if where[0] else []
        paragraphs = secrets.scrub(detail)[:_LONGEST_DETAIL].splitlines()
        wrapped = [f"  {line}" for paragraph in paragraphs for line in textwrap.wrap(paragraph, 108)]
        lines += wrapped[:_MOST_LINES] + (["  …"] if len(wrapped) > _MOST_LINES else [])
    return lines
