"""The Uncordon button on a drain's receipt."""

from functools import partial

from bot.arguments import Syntax
from bot.model import Command, Job, Preview, Receipt, Request
from commands.drain import NODES, request_for_nodes


def preview(request: Request, job: Job) -> Preview:
    from bot.flows.drain import preview_uncordon

    return preview_uncordon(request, job)


def execute(request: Request, approved: Preview, job: Job) -> Receipt:
    from bot.flows.drain import execute_uncordon

    return execute_uncordon(request, approved, job)


COMMAND = Command(
    name="uncordon",
    description="Let drained nodes take pods again",
    syntax=Syntax(NODES),
    parse=partial(request_for_nodes, "uncordon"),
    preview=preview,
    execute=execute,
    listed=False,
    home_verb=True,
)
