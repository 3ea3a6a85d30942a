"""The card for a pool that a configured project manages: the way to rotate it is a plan."""

from collections.abc import Iterator

from bot.clouds.pools import Changes
from bot.flows.pool_site import Site
from bot.flows.rotate_owners import Owners
from bot.model import Offer, Preview, Section
from bot.terraform.pools import EKS
from bot.wording import code


def through_terraform(owners: Owners, changes: Changes, site: Site) -> Preview:
    """An offer and not the plan itself, since the project's own `access` says who may plan it."""
    assert owners.manager
    project, address = owners.manager.project, owners.manager.address
    heading = f"Terraform manages {code(owners.pool.name)}, as {code(address)} in project {code(project)}"
    plan = f"{project} replace={address}"
    typed = code(f"{site.job.config.slash('plan')} {plan}")
    bridge = "Its pods cross a temporary pool while Terraform replaces this one, as gently as here, and nothing drifts."
    if changes == Changes():
        section = Section(heading, text=f"Rotate it with {typed}. {bridge}", tone="advice")
        blocked, offer = "Deleting it here would go behind Terraform's back.", "Plan the replacement"
    else:
        site.pools.copy_of(owners.pool.name, owners.pool.name, changes)  # refuses what no pool could be given
        text = f"Commit this edit, then run {typed}. {bridge}"
        section = Section(heading, tuple(_edit(changes, f"{EKS}." in address)), text, "advice")
        blocked, offer = "Terraform would undo settings that are not in its configuration.", "I have committed it: plan"
    return Preview(
        facts=(f"managed by project {project}",),
        sections=(section,),
        footnotes=(owners.footnote,),
        blocked=f"{blocked} Nothing was changed.",
        offers=(Offer(offer, "plan", plan),),
    )


def _edit(changes: Changes, eks: bool) -> Iterator[str]:
    def lines(arguments: dict[str, object], indent: str = "") -> list[str]:
        given = {name: value for name, value in arguments.items() if value}
        return [f"{indent}{name:<{max(map(len, given))}} = {value}" for name, value in given.items()]

    version = changes.version and f'"{changes.version}"'
    if eks:
        capacity = None if changes.spot is None else '"SPOT"' if changes.spot else '"ON_DEMAND"'
        types = changes.type and f'["{changes.type}"]'
        yield from lines(
            {"instance_types": types, "version": version, "disk_size": changes.disk, "capacity_type": capacity}
        )
        return
    spot = None if changes.spot is None else str(changes.spot).lower()
    yield from lines({"version": version})
    if inner := lines(
        {"machine_type": changes.type and f'"{changes.type}"', "disk_size_gb": changes.disk, "spot": spot}, "  "
    ):
        yield from ("node_config {", *inner, "}")
