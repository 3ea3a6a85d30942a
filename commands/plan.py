"""/plan: preview a Terraform change, and apply it once it has its keys."""

import re
from fnmatch import fnmatchcase

import msgspec

from bot.arguments import Arguments, Syntax, choose
from bot.config import Config, Project
from bot.flows import bridge, plan
from bot.model import Command, Problem, Request
from bot.terraform import addresses
from bot.wording import code, names


def parse(arguments: Arguments, config: Config) -> Request:
    name = choose("project", arguments.positionals[0], config.projects)
    asked = plan.PlanArguments(
        project=name,
        ref=_ref(arguments.get("ref"), config.projects[name]),
        target=_addresses(arguments, "target", addresses.RESOURCE_OR_MODULE),
        replace=_addresses(arguments, "replace", addresses.RESOURCE),
        destroy=arguments.flag("destroy"),
        bridge=arguments.flag("bridge", default=True),
    )
    if asked.destroy and asked.replace:
        raise Problem("`destroy` and `replace=` cannot go together. To destroy one resource, add `target=`.")
    target = f"project:{name}"
    subject = f"{name} (plan only)" if asked.ref else name  # so that trying a branch voids nobody's keys
    return Request("plan", target, subject, msgspec.to_builtins(asked), locks=(target,), again="Plan again")


def _ref(ref: str | None, project: Project) -> str | None:
    if ref is None or ref in (project.branch, f"refs/heads/{project.branch}"):
        return None
    if not re.fullmatch(r"\w[\w./+@-]*", ref) or ".." in ref:
        raise Problem(f"{code(ref)} is not the name of a branch or tag.")
    if not any(fnmatchcase(ref, pattern) for pattern in project.refs):
        allowed = names([project.branch, *project.refs], "or")
        raise Problem(f"Planning runs a ref's code, so only {allowed} can be planned. That is the project's `refs`.")
    return ref


def _addresses(arguments: Arguments, option: str, pattern: re.Pattern[str]) -> list[str]:
    found = [item for value in arguments.all(option) for item in re.findall(r'(?:"(?:[^"\\]|\\.)*"|[^,])+', value)]
    for address in found:
        if not pattern.fullmatch(address):
            example = '`aws_instance.web`, `aws_instance.web[0]` or `module.app.aws_instance.web["a"]`'
            raise Problem(f"{code(address)} is not an address that {code(option + '=')} takes, such as {example}.")
    return found


COMMAND = Command(
    name="plan",
    description="Plan a Terraform change, and apply it once it has its keys",
    syntax=Syntax(("project",), ("ref", "target", "replace", "bridge"), ("destroy",), repeatable=("target", "replace")),
    parse=parse,
    preview=bridge.preview,
    execute=bridge.execute,
    still_current=bridge.still_current,
    discard=plan.discard,
)
