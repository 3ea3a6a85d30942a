"""A plan and its findings as sections, worst news first."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from bot.model import Section, Tone
from bot.terraform.addresses import condense
from bot.terraform.drift import notable_drift
from bot.terraform.findings.finding import Finding
from bot.terraform.lines import edit_lines, lines_for
from bot.terraform.reading.changes import Action, Change
from bot.terraform.reading.plan import Plan
from bot.wording import code, count

_MANY = 4
_REASONS = {
    "replace_because_tainted": "it is tainted",
    "replace_by_request": "replacement was requested",
    "replace_by_triggers": "triggered by `replace_triggered_by`",
    "replace_because_cannot_update": "it cannot be updated in place",
    "delete_because_no_resource_config": "no longer in the configuration",
    "delete_because_no_module": "the module is gone",
    "delete_because_count_index": "beyond `count`",
    "delete_because_each_key": "no longer in `for_each`",
    "delete_because_wrong_repetition": "`count` or `for_each` was added or taken away",
    "delete_because_no_move_target": "moved to an address that is not in the configuration",
    "delete_because_enabled_false": "`enabled` is false",
    "read_because_config_unknown": "its arguments are not known yet",
    "read_because_dependency_pending": "it depends on a change",
    "read_because_check_nested": "it is part of a check",
}
_ERRORED = Section(
    "ERRORED", text="Planning failed part-way, so this is incomplete and cannot be applied.", tone="danger"
)
_TARGETED = Section(text="This plan is targeted: changes outside its targets are left out.", tone="warning")


class _Part(NamedTuple):
    section: Section
    changes: Sequence[Change]


def summarise(
    plan: Plan, findings: Sequence[Finding], warnings: Sequence[Section] = (), targeted: bool = False
) -> list[Section]:
    by_action: dict[Action, list[Change]] = defaultdict(list)
    for change in plan.changes:
        by_action[change.action].append(change)
    alarming = {address for finding in findings if finding.destructive for address in finding.addresses}
    disruptive = [change for change in by_action[Action.UPDATE] if change.address in alarming]
    harmless = [change for change in by_action[Action.UPDATE] if change.address not in alarming]
    dangers = [
        *_lists("UNKNOWN ACTION", "?", by_action[Action.UNKNOWN], _unknown, "danger"),
        *_details("REPLACE", by_action[Action.REPLACE], _replacement, "danger"),
        *_lists("DESTROY", "-", by_action[Action.DELETE], _deletion, "danger"),
        *_details("UPDATE", disruptive, lambda change: "", "danger"),
        *_lists("FORGET", ".", by_action[Action.FORGET], _forgetting, "danger"),
    ]
    return [
        *([_ERRORED] if plan.errored else []),
        *_with_findings(dangers, findings),
        *_invocations(plan),
        *([_TARGETED] if targeted or (plan.partial and not plan.deferred) else []),
        *warnings,
        *(part.section for part in _details("UPDATE", harmless, lambda change: "", "plain")),
        *(part.section for part in _lists("CREATE", "+", by_action[Action.CREATE], lambda change: "", "plain")),
        *_the_rest(plan),
    ]


def _with_findings(dangers: list[_Part], findings: Sequence[Finding]) -> Iterator[Section]:
    """Each finding follows the change it is about, and those changes come first."""
    place = {change.address: index for index, part in enumerate(dangers) for change in part.changes}
    told: dict[int, list[Section]] = defaultdict(list)
    order: list[int] = []
    for finding in findings:
        about = sorted({place[address] for address in finding.addresses if address in place})
        order += about
        tone: Tone = "advice" if about else "warning"
        told[max(about, default=-1)].append(Section(finding.text, finding.lines, tone=tone, label=finding.code))
    for index in dict.fromkeys([*order, *range(len(dangers))]):
        yield dangers[index].section
        yield from told.get(index, ())
    yield from told.get(-1, ())


def _details(verb: str, changes: list[Change], describe: Callable[[Change], str], tone: Tone) -> Iterator[_Part]:
    """Changes shown with their attributes. Many instances of one block share a section."""
    alike: dict[tuple[str, str], list[Change]] = defaultdict(list)
    for change in changes:
        alike[change.block, describe(change)].append(change)
    for (block, about), group in alike.items():
        if len(group) < _MANY:
            for change in group:
                yield _Part(Section(_heading(verb, change.address, about), _diff(change), tone=tone), [change])
            continue
        variants: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for change in group:
            variants[_diff(change)].append(change.address)
        about = "; ".join(filter(None, (count(len(group), "instance"), about)))
        titled = [(condense(sharing, 2) if sharing[1:] else sharing, diff) for diff, sharing in variants.items()]
        if len(titled) == 1 and len(titled[0][0]) == 1:
            yield _Part(Section(_heading(verb, titled[0][0][0], about), titled[0][1], tone=tone), group)
        else:
            lines = (line for titles, diff in titled for line in (*diff, *(f"    on {title}" for title in titles)))
            yield _Part(Section(_heading(verb, block, about), tuple(lines), tone=tone), group)


def _lists(
    verb: str, sign: str, changes: list[Change], describe: Callable[[Change], str], tone: Tone
) -> Iterator[_Part]:
    """Changes for which the address says it all."""
    alike: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        alike[describe(change)].append(change)
    for about, group in alike.items():
        if len(group) == 1:
            yield _Part(Section(_heading(verb, group[0].address, about), tone=tone), group)
        else:
            heading = f"{verb} {count(len(group), 'resource')}" + (f" ({about})" if about else "")
            lines = tuple(f"{sign} {address}" for address in condense((change.address for change in group), _MANY))
            yield _Part(Section(heading, lines, tone=tone), group)


def _heading(verb: str, address: str, about: str) -> str:
    return f"{verb} {code(address)} ({about})" if about else f"{verb} {code(address)}"


def _diff(change: Change) -> tuple[str, ...]:
    lines = edit_lines(change.edit)
    if not lines and change.action is Action.UPDATE:
        return ("(no value changes: only what is marked sensitive, write-only, or null and empty)",)
    return lines


def _reason(change: Change) -> str:
    return _REASONS.get(change.reason) or (code(change.reason) if change.reason else "")


def _replacement(change: Change) -> str:
    order = "created first, then the old one destroyed" if change.creates_first else "destroyed first, then created"
    evident = change.edit.forcing and change.reason in ("", "replace_because_cannot_update")
    return order if evident else f"{order}: {_reason(change) or 'the plan does not say why'}"


def _deletion(change: Change) -> str:
    return "a deposed object, left by an earlier replacement" if change.deposed else _reason(change)


def _forgetting(change: Change) -> str:
    successor = ", and another is created" if len(change.actions) == 2 else ""
    return f"leaves the state but keeps running{successor}"


def _unknown(change: Change) -> str:
    return f"{code(', '.join(change.actions) or 'none')} is new to secondkey, so it counts as destructive"


def _invocations(plan: Plan) -> Iterator[Section]:
    if plan.invocations:
        lines = tuple(
            f"! {item.address}" + (f"   # {item.trigger}" if item.trigger else "") for item in plan.invocations
        )
        yield Section(
            f"INVOKE {count(len(lines), 'action')} (side effects that no plan can show)", lines, tone="danger"
        )


def _the_rest(plan: Plan) -> Iterator[Section]:
    def section(verb: str, noun: str, lines: Iterable[str], about: str = "", number: int = 0) -> list[Section]:
        shown = tuple(lines)
        return [Section(f"{verb} {count(number or len(shown), noun)}{about}", shown)] if shown else []

    def noted(text: str, note: str) -> str:
        return f"{text}   # {note}" if note else text

    changes = plan.changes
    yield from section(
        "IMPORT", "resource", (noted(item.address, item.import_id) for item in changes if item.importing)
    )
    yield from section(
        "MOVE", "resource", (f"{item.moved_from} -> {item.address}" for item in changes if item.moved_from)
    )
    yield from section(
        "READ", "data source", (noted(item.address, _reason(item)) for item in plan.reads), " during apply"
    )
    deferred = (noted(f"{item.action} {item.address}", why.replace("_", " ")) for item, why in plan.deferred)
    yield from section("DEFER", "change", deferred, " to a later plan")
    outputs = (line for item in plan.outputs for line in lines_for(item))
    yield from section("CHANGE", "output", outputs, number=len({item.path[0] for item in plan.outputs}))
    drifted = _drift(plan)
    lines = (line for entry in drifted for line in entry)
    yield from section("DRIFT", "resource", lines, " changed outside Terraform (not planned work)", len(drifted))


def _drift(plan: Plan) -> list[list[str]]:
    return [
        [drift.address, *(f"  {line}" for item in found for line in lines_for(item))]
        if found
        else [f"{drift.address} was deleted"]
        for drift, found in notable_drift(plan)
    ]
