"""`secondkey explain`: the analysis on a plan card, with no Slack and no config."""

import gc
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import msgspec

from bot.model import Section
from bot.plaintext import as_markdown, as_text
from bot.terraform.findings import examine, is_destructive
from bot.terraform.lines import edit_lines, lines_for, value_text
from bot.terraform.reading.changes import Action, Change
from bot.terraform.reading.edits import Edit
from bot.terraform.reading.plan import Plan, unreadable_as_problem
from bot.terraform.summary import summarise


@dataclass(frozen=True)
class Explanation:
    text: str
    destructive: bool


def explain(data: bytes, format: str, colour: bool = False) -> Explanation:
    gc.disable()  # one short pass that frees nothing; looking for cycles would double its time
    try:
        with unreadable_as_problem():
            return _explain(Plan(data), format, colour)
    finally:
        gc.enable()


def _explain(plan: Plan, format: str, colour: bool) -> Explanation:
    findings = examine(plan)
    destructive = is_destructive(plan, findings)
    if format == "json":
        counts = vars(plan.counts)
        document = {
            "counts": {"import" if name == "imports" else name: number for name, number in counts.items()},
            "destructive": destructive,
            "errored": plan.errored,
            "changes": [_entry(change) for change in plan.changes],
            "findings": findings,
            "outputs": [line for item in plan.outputs for line in lines_for(item)],
            "invocations": plan.invocations,
            "deferred": [{"address": change.address, "reason": why} for change, why in plan.deferred],
        }
        return Explanation(msgspec.json.format(msgspec.json.encode(document)).decode(), destructive)
    title = "No changes" if plan.is_empty else f"{plan.counts}{' · destructive' if destructive else ''}"
    sections = summarise(plan, findings)
    if format == "markdown":
        return Explanation(f"### {title}\n\n{as_markdown(sections)}".rstrip(), destructive)
    return Explanation(as_text([Section(title), *sections], colour), destructive)


def _entry(change: Change) -> dict[str, Any]:
    action = str(change.action)
    if change.action is Action.NOTHING:
        action = "import" if change.importing else "move"
    entry: dict[str, Any] = {"address": change.address, "action": action, "actions": change.actions}
    entry["forces_replacement"] = _causes(change.edit) if change.action is Action.REPLACE else []
    if change.action in (Action.UPDATE, Action.REPLACE):
        entry["diff"] = edit_lines(change.edit)
    for name in ("reason", "deposed", "moved_from", "importing"):
        if value := getattr(change, name):
            entry[name] = value
    return entry


@lru_cache(maxsize=1024)
def _causes(edit: Edit) -> list[dict[str, Any]]:
    return [{"path": path, "before": value_text(old), "after": value_text(new)} for path, old, new in edit.causes]
