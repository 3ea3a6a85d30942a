"""/plan: preview a Terraform change, and apply it once it has its keys."""

import re
from fnmatch import fnmatchcase
from types import ModuleType

import msgspec

from bot.arguments import Arguments, Syntax, choose
from bot.config import Config, Project
from bot.flows import apply, bridge, plan, trial
from bot.model import Command, Problem, Request
from bot.terraform import addresses
from bot.terraform.running import projects
from bot.wording import code


def project_request(command: str, arguments: Arguments, config: Config) -> Request:
    typed = arguments.positionals[0]
    if not config.project(typed) and config.project(lowered := typed[:1].lower() + typed[1:]):  # a phone's capital
        typed = lowered
    listed = {name: project for name, project in config.projects.items() if "*" not in name}
    by_glob = "*" not in typed and typed.lower() not in map(str.lower, listed) and config.project(typed)
    name = typed if by_glob else choose("project", typed, config.projects if "*" not in typed else listed)
    return Request(command, f"project:{name}", name, {"project": name}, locks=(f"project:{name}",))


def parse(arguments: Arguments, config: Config) -> Request:
    request = project_request("plan", arguments, config)
    name, project = request.subject, config.project(request.subject)
    assert project
    ref = _ref(arguments.get("ref"), project)
    asked = plan.PlanArguments(
        project=name,
        ref=ref,
        trusted=ref is None or any(fnmatchcase(ref, pattern) for pattern in project.refs),
        target=_addresses(arguments, "target", addresses.RESOURCE_OR_MODULE),
        replace=_addresses(arguments, "replace", addresses.RESOURCE),
        destroy=arguments.flag("destroy"),
        bridge=arguments.flag("bridge", default=True),
    )
    if asked.destroy and asked.replace:
        raise Problem("`destroy` and `replace=` cannot go together. To destroy one resource, add `target=`.")
    subject = f"{name} (plan only)" if asked.ref else name  # so that trying a branch voids nobody's keys
    return msgspec.structs.replace(request, subject=subject, arguments=msgspec.to_builtins(asked), again="Plan again")


def _ref(ref: str | None, project: Project) -> str | None:
    if ref is None or ref in (project.branch, f"refs/heads/{project.branch}"):
        return None
    if not re.fullmatch(r"\w[\w./+@-]*", ref) or ".." in ref:
        raise Problem(f"{code(ref)} is not the name of a branch or tag.")
    return ref


def _addresses(arguments: Arguments, option: str, pattern: re.Pattern[str]) -> list[str]:
    found = [item for value in arguments.all(option) for item in re.findall(r'(?:"(?:[^"\\]|\\.)*"|[^,])+', value)]
    for address in found:
        if not pattern.fullmatch(address):
            example = '`aws_instance.web`, `aws_instance.web[0]` or `module.app.aws_instance.web["a"]`'
            raise Problem(f"{code(address)} is not an address that {code(option + '=')} takes, such as {example}.")
    return found


def _flow(request: Request) -> ModuleType:
    return bridge if request.arguments.get("trusted", True) else trial


COMMAND = Command(
    name="plan",
    description="Plan a Terraform change, and apply it once it has its keys",
    syntax=Syntax(("project",), ("ref", "target", "replace", "bridge"), ("destroy",), repeatable=("target", "replace")),
    parse=parse,
    preview=lambda request, job: _flow(request).preview(request, job),
    execute=lambda request, approved, job: _flow(request).execute(request, approved, job),
    still_current=lambda request, approved, job: _flow(request).still_current(request, approved, job),
    has_begun=lambda approved, job: apply.has_begun(job) or bool(approved.payload.get(bridge.CROSSINGS)),
    discard=plan.discard,
    tidy=projects.tidy,
    listing=projects.expand,
    checks=projects.checks,
)
