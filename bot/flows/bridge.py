"""`/plan`, with a way across for the pods of any pool that it destroys.

The cloud and Kubernetes SDKs are imported only for a plan that needs them.
"""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from bot.flows import apply, plan
from bot.flows.follow_through import apply_and_follow, with_live_counts
from bot.model import Job, Preview, Receipt, Request
from bot.terraform.pools import pool_changes

CROSSINGS, APPROVED = "crossings", "bridge.approved"
_MEMO = "bridges"


def preview(request: Request, job: Job) -> Preview:
    card, planned = plan.preview_with_plan(request, job)
    try:
        card = with_live_counts(card, planned, request.arguments["project"], job)
        if not pool_changes(planned) and not left_standing(job):
            return card
        from bot.flows.bridge_card import with_bridge

        return with_bridge(card, planned, request, job)
    except BaseException:
        plan.discard(card, job.home)
        raise


def still_current(request: Request, approved: Preview, job: Job) -> bool:
    """Pods come and go, and a stale plan is better found before a bridge is built than after."""
    if CROSSINGS not in approved.payload:
        return plan.still_current(request, approved, job)
    job.remember(
        APPROVED, [approved.digest, {each["cluster"]: each["consent"] for each in approved.payload[CROSSINGS]}]
    )
    return False


def execute(request: Request, approved: Preview, job: Job) -> Receipt:
    return apply_and_follow(approved, job, lambda: _apply(request, approved, job))


def _apply(request: Request, approved: Preview, job: Job) -> Receipt:
    if approved.payload.get(CROSSINGS):
        from bot.flows.bridge_run import cross

        return cross(request, approved, job)
    receipt = apply.apply(request, approved, job)
    return msgspec.structs.replace(receipt, memo=receipt.memo | bridges_memo(job, approved.payload.get("cleared", ())))


def left_standing(job: Job) -> dict[str, Any]:
    """By cluster, where the pods on the bridges that an earlier apply left were meant to land."""
    return dict(msgspec.json.decode(job.memo.get(_MEMO) or "{}"))


def bridges_memo(job: Job, gone: Collection[str] = (), standing: Mapping[str, Any] = {}) -> dict[str, str]:
    """For a receipt. It tells a later plan that touches no pool of a bridge, so that the others ask no cloud."""
    before = left_standing(job)
    now = {cluster: landings for cluster, landings in before.items() if cluster not in gone} | dict(standing)
    return {} if now == before else {_MEMO: msgspec.json.encode(now).decode()}
