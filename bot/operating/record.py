"""The audit log, for reading and for export."""

import csv
import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, TextIO

from bot.approvals.audit import Entry
from bot.plaintext import printable

_COLUMNS = ("id", "at", "request", "target", "actor", "action", "detail", "hash")


def write_entries(entries: Iterable[Entry], format: str, out: TextIO) -> None:
    rows = ([entry.id, _moment(entry.at), *entry[2:]] for entry in entries)
    if format == "jsonl":
        out.writelines(json.dumps(dict(zip(_COLUMNS, row, strict=True))) + "\n" for row in rows)
    elif format == "csv":
        table = csv.writer(out)
        table.writerow(_COLUMNS)
        table.writerows(map(_as_text, row) for row in rows)
    else:
        for _, at, request, target, actor, action, detail, _ in rows:
            line = f"{at}  {f'#{request}' if request else '':<6} {target:<20} {actor:<14} {action:<11} {detail}"
            out.write(printable(line.replace("\n", " ")).rstrip() + "\n")


def _moment(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
