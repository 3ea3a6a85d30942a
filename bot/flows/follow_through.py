"""`/plan`, for the instances that "Apply complete" leaves as they were."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.clouds.failures import Missing
from bot.clouds.groups import Group, handle
from bot.config import AwsAccount, Config
from bot.flows.refresh_terms import Terms, refresh_offer
from bot.model import Control, Job, Offer, Preview, Problem, Progress, Receipt, Section, Stopped
from bot.terraform.findings.stale_instances import CODE
from bot.terraform.reading.plan import Plan
from bot.terraform.touched_groups import Touched, touched_groups
from bot.wording import code, count, names, shorten

GROUPS = "groups"
_EARLIER = "groups.earlier"


class _Found(Struct, frozen=True):
    account: str
    name: str
    rolls: bool


@dataclass(frozen=True)
class _News:
    text: str
    sections: tuple[Section, ...] = ()
    stale: bool = False
    failed: bool = False


def with_live_counts(card: Preview, plan: Plan, project: str, job: Job) -> Preview:
    """The counts stay out of the digest: a group that scales must not void the keys."""
    if not (touched := touched_groups(plan)):
        return card
    job.report(Progress("Counting the instances affected"))
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda group: _count(group, project, job.config), touched))
    live = [Section(text=text) for text, _ in results]
    sections = list(card.sections)
    place = max((index + 1 for index, section in enumerate(sections) if section.label == CODE), default=len(sections))
    sections[place:place] = live
    found = [group for _, group in results if group]
    return replace(card, sections=tuple(sections), payload=card.payload | {GROUPS: msgspec.to_builtins(found)})


def _count(touched: Touched, project: str, config: Config) -> tuple[str, _Found | None]:
    short = touched.name if touched.provider == "aws" else touched.name.rpartition("/")[2]
    trouble = "its account is not under `accounts` in the config."
    for name in sorted(config.accounts, key=lambda name: name != config.projects[project].account):
        account = config.accounts[name]
        home = account.region if isinstance(account, AwsAccount) else account.project
        if (account.provider, home) != (touched.provider, touched.home):
            continue
        try:
            group = handle(account, touched.name).read(health=False)
        except Missing:
            continue
        except Problem as problem:
            trouble = problem.text
            continue
        if group.path == touched.path:  # another account may have a group of the same name
            then = "I will watch the cloud replace them" if touched.rolls else "the receipt will offer to refresh them"
            now = f"Live: {count(len(group.members), 'instance')} in {code(short)}"
            return f"{now}. After the apply, {then}.", _Found(name, touched.name, touched.rolls)
    return f"I cannot count or follow the instances of {code(short)}: {trouble}", None


def apply_and_follow(approved: Preview, job: Job, apply: Callable[[], Receipt]) -> Receipt:
    if not (groups := msgspec.convert(approved.payload.get(GROUPS, []), list[_Found])):
        return apply()
    if job.recall(_EARLIER) is None:
        job.remember(_EARLIER, [_latest(group, job) if group.rolls else None for group in groups])
    receipt = apply()
    if receipt.outcome != "done":
        return receipt
    if any(group.rolls for group in groups):
        job.say(f"{receipt.text} Now watching the cloud replace instances. Stop ends only my watching.")
    news = [_follow(group, earlier, job) for group, earlier in zip(groups, job.recall(_EARLIER), strict=True)]
    stale = [group for group, each in zip(groups, news, strict=True) if each.stale]
    return replace(
        receipt,
        outcome="failed" if any(each.failed for each in news) else "done",
        text=" ".join([receipt.text, *(each.text for each in sorted(news, key=lambda each: not each.failed))]),
        sections=(*receipt.sections, *(section for each in news for section in each.sections)),
        offers=(*receipt.offers, *(_offer(job.config, group, len(stale)) for group in stale)),
    )


def _offer(config: Config, group: _Found, among: int) -> Offer:
    label = "Refresh now" if among == 1 else shorten(f"Refresh {group.account} {group.name}", 70)
    return refresh_offer(config, label, group.account, group.name)


def _latest(group: _Found, job: Job) -> str | None:
    with suppress(Problem):  # then any refresh found afterwards is taken for Terraform's
        return next((each.id for each in handle(job.config.accounts[group.account], group.name).rollouts()), None)
    return None


def _follow(found: _Found, earlier: str | None, job: Job) -> _News:
    from bot.flows.refresh import all_well, verify
    from bot.flows.refresh_preview import patience
    from bot.flows.refresh_rollout import ending, follow
    from bot.flows.refresh_run import Run, Snag, roster, standing

    account = job.config.accounts[found.account]
    it = code(found.name if account.provider == "aws" else found.name.rpartition("/")[2])
    terms = Terms(account=found.account, group=found.name, goal=(), patience=account.stall_seconds)
    with Run(job, terms, f"Watching {it} replace its instances", (Control.STOP,)) as run:
        try:
            run.tidying = True  # the apply is done, and must be reported whatever the cloud says now
            group = run.look()
            rollout = run.ask(lambda cloud: next(cloud.rollouts(), None)) if found.rolls else None
            if not rollout or rollout.id == earlier:
                return _left_behind(it, group)
            seconds = patience(account.stall_seconds, run.ask(lambda cloud: cloud.prospect(group)))
            run.terms, run.counts_failures = replace(terms, goal=group.goal, patience=seconds), False
            try:
                if (ended := follow(run, rollout.id)) and ended.state == "done":
                    group = verify(run)
                    return _News(f"The refresh of {it} has ended. {all_well(group)}", (roster(group, []),))
                why, failed = f"The refresh of {it} failed. {ending(ended)}", True
            except Stopped:
                why, failed = f"I stopped watching {it}; the cloud carries on.", False
            except Snag as snag:
                why, failed = f"The refresh of {it} is unfinished, and I have not halted it. {snag.text}", True
            except Problem as problem:
                why, failed = f"I cannot vouch for the refresh of {it}. {problem.text}", True
            group = run.look()
            return _News(
                f"{why} {standing(group, group.stale)}", (roster(group, group.stale),), bool(group.stale), failed
            )
        except Problem as problem:
            return _News(f"I could not read {it}, so its instances may be old. {problem.text}", (), True, found.rolls)


def _left_behind(it: str, group: Group) -> _News:
    if not group.stale:
        return _News(f"Every instance of {it} runs {names(group.goal, 'or')}.")
    old = names(sorted({member.template for member in group.stale}), most=3)
    share = f"{len(group.stale):,} of {count(len(group.members), 'instance')}"
    return _News(f"In {it}, {share} still {'runs' if len(group.stale) == 1 else 'run'} {old}.", stale=True)
