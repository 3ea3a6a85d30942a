"""A literal URL hides a managed instance group's dependence on its template."""

from collections.abc import Iterator

from bot.terraform.findings import groups
from bot.terraform.findings.finding import Finding, findings_for
from bot.terraform.reading.changes import Action, Change
from bot.terraform.reading.plan import Plan
from bot.wording import code

CODE = "hardcoded-template"


def find(plan: Plan) -> Iterator[Finding]:
    if not plan.changing(*groups.MIGS, *groups.MIG_TEMPLATES):
        return
    managed = {
        name: template
        for template in plan.resources(*groups.MIG_TEMPLATES)
        for side in (template.before, template.after)
        if isinstance(name := side.get("name"), str)
    }

    def judge(group: Change) -> str | None:
        template = next((managed[name] for name in groups.mig_templates(group.after) if name in managed), None)
        if template is None or group.action is template.action is Action.NOTHING:
            return None
        if not plan.configuration.is_literal(group.address, "version", "instance_template"):
            return None
        return (
            f"{{it}} names its template by a literal URL, so Terraform does not know that it needs "
            f"{code(template.address)}: the apply can run in the wrong order, or fail to delete a template in use. "
            "Refer to the template's `self_link` instead."
        )

    yield from findings_for(CODE, plan.resources(*groups.MIGS), judge)
