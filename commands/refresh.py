"""/refresh-asg and /refresh-mig: replace the instances that an apply left on the old template."""

import re
from functools import partial

import msgspec

from bot.arguments import Arguments, Syntax, choose
from bot.config import Config
from bot.flows.refresh_terms import COMMANDS, Asked
from bot.flows.stale import choices
from bot.model import Command, Job, Preview, Problem, Receipt, Request
from bot.wording import code, shorten

_GROUP_NAMES = {"aws": r"[ -9;-~]{1,255}", "gcp": r"([a-z0-9-]{1,63}/)?[a-z][a-z0-9-]{0,62}"}
_LONGEST_BAKE = 48 * 3600


def parse(provider: str, arguments: Arguments, config: Config) -> Request:
    account, group = choose("account", arguments.positionals[0], config.accounts), arguments.positionals[1]
    if (other := config.accounts[account].provider) != provider:
        raise Problem(f"{code(account)} is in the other cloud. Use {code(config.slash(COMMANDS[other]))}.")
    group = group.lower() if provider == "gcp" else group
    if not re.fullmatch(_GROUP_NAMES[provider], group):
        raise Problem(f"{code(shorten(group, 80))} is not the name of a group.")
    version = _given(arguments, "version", r"[1-9]\d{0,8}|\$?(latest|default)", "a number, `$Latest` or `$Default`")
    marks = _given(arguments, "checkpoints", r"([1-9]\d?|100)%?(,([1-9]\d?|100)%?)*", "percentages, like `20,50`")
    alarms = _given(
        arguments, "alarms", r"[^,]{1,255}(,[^,]{1,255}){0,9}", "up to 10 CloudWatch alarms, like `5xx,p99`"
    )
    asked = Asked(
        account=account,
        group=group,
        surge=_given(
            arguments, "surge", r"\d{1,4}|(\d\d?|100)%", "how many extra instances may run, like `2` or `25%`"
        ),
        everything=arguments.flag("all"),
        version=version if not version or version.isdigit() else "$" + version.lstrip("$").capitalize(),
        checkpoints=tuple(sorted({int(mark) for mark in re.findall(r"\d+", marks or "")} - {100})),
        bake=_bake(arguments),
        alarms=tuple(sorted(set(alarms.split(",")))) if alarms else (),
    )
    return Request(COMMANDS[provider], f"account:{account}", f"{account} {group}", msgspec.to_builtins(asked))


def _given(arguments: Arguments, name: str, pattern: str, meaning: str) -> str | None:
    if (value := arguments.get(name)) and not re.fullmatch(pattern, value, re.IGNORECASE | re.ASCII):
        raise Problem(f"{code(name)} is {meaning}, not {code(shorten(value, 40))}.")
    return value


def _bake(arguments: Arguments) -> int | None:
    if not (value := _given(arguments, "bake", r"\d{1,6}[smh]", "a time to wait, like `90s`, `10m` or `1h`")):
        return None
    if (seconds := int(value[:-1]) * 60 ** "smh".index(value[-1].lower())) > _LONGEST_BAKE:
        raise Problem(f"`bake` can be 48 hours at most, not {code(value)}.")
    return int(seconds)


def preview(request: Request, job: Job) -> Preview:
    from bot.flows.refresh_preview import preview_refresh

    return preview_refresh(request, job)


def execute(request: Request, approved: Preview, job: Job) -> Receipt:
    from bot.flows.refresh import execute_refresh

    return execute_refresh(request, approved, job)


ASG = Command(
    name=COMMANDS["aws"],
    description="Replace an Auto Scaling group's stale instances, launching first",
    syntax=Syntax(("account", "group"), ("version", "surge", "checkpoints", "bake", "alarms"), ("all",)),
    parse=partial(parse, "aws"),
    preview=preview,
    execute=execute,
    listing=partial(choices, "aws"),
)
MIG = Command(
    name=COMMANDS["gcp"],
    description="Replace a managed instance group's stale VMs, launching first",
    syntax=Syntax(("account", "group"), ("surge",), ("all",)),
    parse=partial(parse, "gcp"),
    preview=preview,
    execute=execute,
    listing=partial(choices, "gcp"),
)
