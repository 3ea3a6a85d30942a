"""/drain: empty some nodes without losing a replica."""

from bot.arguments import Arguments, Syntax, choose
from bot.config import Config
from bot.flows import inventory
from bot.kube.pacing import read_pacing
from bot.kube.selectors import NodeSet
from bot.model import Command, Job, Preview, Receipt, Request

NODES = ("cluster", "node or label selector")


def request_for_nodes(command: str, arguments: Arguments, config: Config, **more: object) -> Request:
    cluster = choose("cluster", arguments.positionals[0], config.clusters)
    nodes = str(NodeSet.parse(arguments.positionals[1]))
    return Request(command, f"cluster:{cluster}", f"{cluster} {nodes}", {"cluster": cluster, "nodes": nodes, **more})


def parse(arguments: Arguments, config: Config) -> Request:
    return request_for_nodes("drain", arguments, config, **read_pacing(arguments))


def preview(request: Request, job: Job) -> Preview:
    from bot.flows.drain import preview_drain

    return preview_drain(request, job)


def still_current(request: Request, approved: Preview, job: Job) -> bool:
    from bot.flows.drain import drain_still_covered

    return drain_still_covered(request, approved, job)


def execute(request: Request, approved: Preview, job: Job) -> Receipt:
    from bot.flows.drain import execute_drain

    return execute_drain(request, approved, job)


COMMAND = Command(
    name="drain",
    description="Move every pod off some nodes, starting replacements first",
    syntax=Syntax(NODES, options=("pace", "settle")),
    parse=parse,
    preview=preview,
    execute=execute,
    still_current=still_current,
    listing=inventory.nodes,
    checks=inventory.checks,
)
