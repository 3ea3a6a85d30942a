"""/rotate-pool: replace the nodes of an EKS node group or a GKE pool without losing a replica."""

import re

from bot.arguments import Arguments, Syntax, choose
from bot.config import Config
from bot.flows import inventory
from bot.kube.pacing import read_pacing
from bot.model import Command, Job, Preview, Problem, Receipt, Request
from bot.wording import code, names, shorten

_FORMS = {
    "pool": (r"[A-Za-z0-9][\w-]{0,62}", "a pool's name"),
    "to": (r"[A-Za-z0-9][\w-]{0,62}", "a pool's name"),
    "type": (r"(?i)[a-z][a-z0-9.-]{1,62}", "a machine type, like `m6i.large` or `n2-standard-4`"),
    "version": (r"(?i)v?\d+\.\d+(\.\d+(-gke\.\d+)?)?", "a Kubernetes version, like `1.34`"),
    "disk": (r"(?i)[1-9]\d{1,4}(g|gb|gi|gib)?", "a size in GB, from 10 up, like `100`"),
}


def parse(arguments: Arguments, config: Config) -> Request:
    cluster = choose("cluster", arguments.positionals[0], config.clusters)
    if config.clusters[cluster].provider == "kubeconfig":
        raise Problem(
            f"{code(cluster)} is reached through a kubeconfig, so I cannot create or delete its machines. "
            f"Add new nodes yourself, then empty the old ones with {code(config.slash('drain'))}."
        )
    given = {name: arguments.get(name) for name in _FORMS} | {"pool": arguments.positionals[1]}
    for name, value in given.items():
        if value is not None and not re.fullmatch(_FORMS[name][0], value, re.ASCII):
            raise Problem(f"{code(name)} is {_FORMS[name][1]}, not {code(shorten(value, 80))}.")
    pool, to, kind, version, disk = given.values()
    changes = {
        "type": kind and kind.lower(),
        "version": version and version.lower().removeprefix("v"),
        "disk": disk and int(disk.lower().rstrip("gib")),
        "spot": arguments.flag("spot") if arguments.get("spot") else None,
    }
    if to and (clash := [f"{name}=" for name, value in changes.items() if value is not None]):
        raise Problem(f"`to=` moves the pods to a pool as it is, so it cannot go with {names(clash, 'or')}.")
    if to and to.lower() == str(pool).lower():
        raise Problem("`to=` names the pool to move to, which must be another one.")
    asked = {"cluster": cluster, "pool": pool, "to": to, "changes": changes, "keep": arguments.flag("keep")}
    return Request(
        "rotate-pool", f"cluster:{cluster}", f"{cluster} {str(pool).lower()}", asked | read_pacing(arguments)
    )


def preview(request: Request, job: Job) -> Preview:
    from bot.flows import rotate_preview

    return rotate_preview.preview(request, job)


def still_current(request: Request, approved: Preview, job: Job) -> bool:
    from bot.flows import rotate_preview

    return rotate_preview.still_covered(request, approved, job)


def execute(request: Request, approved: Preview, job: Job) -> Receipt:
    from bot.flows import rotate

    return rotate.execute(request, approved, job)


COMMAND = Command(
    name="rotate-pool",
    description="Replace a node pool: new nodes first, then the pods, and the delete last",
    syntax=Syntax(("cluster", "pool"), ("to", "type", "version", "disk", "spot", "pace", "settle"), ("keep",)),
    parse=parse,
    preview=preview,
    execute=execute,
    still_current=still_current,
    listing=inventory.pools,
)
