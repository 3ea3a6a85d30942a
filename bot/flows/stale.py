"""Every group in the configured accounts that has stale instances."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from bot.clouds.groups import Group, every_group
from bot.config import Config
from bot.flows.refresh_terms import refresh_offer, typed
from bot.model import Check, Job, Preview, Problem, Progress, Request, Section
from bot.wording import code, columns, count, listing, names, shorten

_BUTTONS = 20


def preview_stale(request: Request, job: Job) -> Preview:
    accounts = [target.partition(":")[2] for target in job.config.matching(request.target)]
    job.report(Progress(f"Reading {count(len(accounts), 'account')}"))
    with ThreadPoolExecutor(4) as threads:
        found = dict(zip(accounts, threads.map(lambda name: _read(job.config, name), accounts), strict=True))
    unread = {name: result for name, result in found.items() if isinstance(result, Problem)}
    groups = [(name, group) for name, result in found.items() if isinstance(result, list) for group in result]
    stale = sorted((pair for pair in groups if pair[1].stale), key=lambda pair: (-len(pair[1].stale), pair[1].name))
    free = [(name, group) for name, group in stale if not group.owner]
    sections = [Section(f"I could not read {code(name)}", text=why.text, tone="danger") for name, why in unread.items()]
    for account in accounts:
        if own := [group for name, group in free if name == account]:
            sections.append(Section(f"STALE in {code(account)}", _table(own), tone="warning"))
    if owned := [group for _, group in stale if group.owner]:
        text = f"These belong to node pools, so use {code(job.config.slash('rotate-pool'))}."
        sections.append(Section("STALE in managed clusters", _table(owned), text, "warning"))
    offers = {
        shorten(f"Refresh {f'{name} ' * (len(accounts) > 1)}{group.name}", 70): (name, group.name)
        for name, group in free[:_BUTTONS]
    }
    more = f"The {_BUTTONS} groups with the most stale instances have buttons. For the others, type the command."
    return Preview(
        facts=(
            f"{len(stale):,} of {count(len(groups), 'group')} stale",
            f"{count(sum(len(group.stale) for _, group in stale), 'instance')} to replace",
        ),
        sections=tuple(sections),
        footnotes=(Section(text=more),) if free[_BUTTONS:] else (),
        destructive=False,
        nothing_to_do=True,
        verdict=_verdict(list(unread), len(stale)),
        offers=tuple(refresh_offer(job.config, label, *group) for label, group in offers.items()),
    )


def choices(provider: str, account: str, job: Job) -> list[str]:
    """For a refresh command's form, the stalest first."""
    found = every_group(job.config.accounts[account]) if job.config.accounts[account].provider == provider else []
    ordered = sorted(found, key=lambda group: (-len(group.stale), group.name))
    return [typed(account, group.name) for group in ordered if not group.owner]


def checks(job: Job) -> Iterator[Check]:
    def read(account: str) -> str:
        found = every_group(job.config.accounts[account])
        return f"read {count(len(found), 'group')}; the rights to refresh one are not tried"

    for account in job.config.accounts:
        yield Check(f"account:{account}", "instance groups", partial(read, account))


def _verdict(unread: list[str], stale: int) -> str:
    if unread:
        return f"⚠️ This list is incomplete: it leaves out {names(unread)}."
    return "🧭 This was only a look. Each button opens a preview." if stale else "✅ Every instance is up to date."


def _read(config: Config, account: str) -> list[Group] | Problem:
    try:
        return every_group(config.accounts[account])
    except Problem as problem:
        return problem


def _table(groups: list[Group]) -> tuple[str, ...]:
    def change(group: Group) -> str:
        old = listing(sorted({str(member.template) for member in group.stale}), most=2)
        return f"{old} -> {listing([str(template) for template in group.goal], most=2)}"

    return columns([(group.name, f"{len(group.stale):,} of {len(group.members):,}", change(group)) for group in groups])
