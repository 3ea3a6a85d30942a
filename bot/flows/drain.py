"""Emptying nodes, and opening them again."""

import hashlib
import json
from collections.abc import Sequence

from bot.kube import marks
from bot.kube.api import Api, connect
from bot.kube.costs import covered
from bot.kube.hazards import control_plane
from bot.kube.mover import move
from bot.kube.objects import Node
from bot.kube.pacing import Pacing
from bot.kube.preflight import preflight
from bot.kube.selectors import NodeSet
from bot.kube.survey import NODES, survey
from bot.kube.tally import lowest_counts
from bot.kube.waiting import Halted, patiently
from bot.model import Control, Job, Offer, Preview, Problem, Receipt, Request, Section
from bot.wording import code, count, did_you_mean, names

_NAMED = 6


def preview_drain(request: Request, job: Job) -> Preview:
    old = NodeSet.parse(request.arguments["nodes"])
    with _connect(request, job) as api:
        seen = survey(api)
        nodes = _existing(old, seen.nodes, api.name)
        found = preflight(api, seen, old, _pacing(request, job))
    to_cordon = [node.name for node in nodes if not node.cordoned]
    done = not to_cordon and not seen.to_move(old)
    late = ", and any node that joins them meanwhile" if old.selectors else ""
    return Preview(
        facts=(count(len(nodes), "node"), "already cordoned and empty") if done else found.facts,
        sections=(*found.sections, *([Section("The nodes", found.nodes)] if len(nodes) > _NAMED else [])),
        steps=(
            *([f"Cordon {names(to_cordon, most=_NAMED)}{late}"] if to_cordon else []),
            *found.steps,
            "Check that the nodes are empty, their volumes detached and the workloads Ready",
        ),
        footnotes=found.footnotes,
        digest=_digest(request, found.nodes, found.consent),
        locks=(request.target,),
        blocked=found.blocked,
        nothing_to_do=done,
        controls=(Control.PAUSE, Control.STOP),
        offers=_offer(request) if done and any(marks.CORDONED_BY in node.annotations for node in nodes) else (),
        payload={
            "nodes": list(found.nodes),
            "consent": list(found.consent),
            "control_plane": [s.heading for s in control_plane(seen, old)],
        },
    )


def drain_still_covered(request: Request, preview: Preview, job: Job) -> bool:
    """The keys stand if the cluster has changed only for the better, or Jobs have come and gone."""
    now = preview_drain(request, job)
    same_nodes = all(set(now.payload[part]) <= set(preview.payload[part]) for part in ("nodes", "control_plane"))
    return not now.blocked and same_nodes and covered(now.payload["consent"], preview.payload["consent"])


def execute_drain(request: Request, preview: Preview, job: Job) -> Receipt:
    old = NodeSet.parse(request.arguments["nodes"])
    try:
        with patiently(job, lambda: _connect(request, job)) as api:
            moved = move(api, job, old, preview.payload["consent"], _pacing(request, job))
            seen = patiently(job, lambda: survey(api))
    except Halted:
        return _stopped(request, job)
    except Exception:
        _stopped(request, job)
        raise
    nodes = [node.name for node in old.among(seen.nodes)]
    warnings = tuple(control_plane(seen, old))
    text = f"Moved {count(moved.pods, 'pod')}."
    if nodes:
        it = "It stays" if len(nodes) == 1 else "They stay"
        text = f"Drained {names(nodes)}: moved {count(moved.pods, 'pod')}. {it} cordoned"
        text += "." if warnings else ", and can be restarted or terminated."
    return Receipt("done", text, (*warnings, *lowest_counts(job)), _offer(request) if nodes else ())


def _stopped(request: Request, job: Job) -> Receipt:
    lowest = lowest_counts(job)
    try:
        with _connect(request, job) as api:
            reopened = marks.undo(api, job)
    except Problem as problem:
        left = "The nodes may still be cordoned, and pods in mid-handover without an owner. Uncordon puts both right."
        return Receipt("failed", f"Stopped, but I could not tidy up. {problem.text} {left}", lowest, _offer(request))
    undone = f"Uncordoned {names(reopened)}." if reopened else "This drain had cordoned no node."
    return Receipt("stopped", f"{undone} Pods that had moved stay where they are.", lowest)


def preview_uncordon(request: Request, job: Job) -> Preview:
    with _connect(request, job) as api:
        nodes = NodeSet.parse(request.arguments["nodes"]).among(api.list(NODES, Node)[0])
        released = marks.released_pods(api)
    ours = [node.name for node in nodes if marks.CORDONED_BY in node.annotations]
    others = [node.name for node in nodes if node.cordoned and node.name not in ours]
    steps = [f"Uncordon {names(ours)}, so that new pods may run there. No pod moves back"] if ours else []
    steps += [f"Give {count(len(released), 'pod')} left in mid-handover back to the Deployment"] if released else []
    return Preview(
        facts=(f"{count(len(ours), 'node')} to uncordon",),
        sections=(Section(text=f"Someone else cordoned {names(others)}, so that stays."),) if others else (),
        steps=tuple(steps),
        destructive=False,
        digest=_digest(request, ours),
        locks=(request.target,),
        nothing_to_do=not steps,
        controls=(),
        payload={"nodes": ours},
    )


def execute_uncordon(request: Request, preview: Preview, job: Job) -> Receipt:
    agreed = NodeSet(frozenset(preview.payload["nodes"]))
    with _connect(request, job) as api:
        marks.withdraw(api)
        nodes = agreed.among(api.list(NODES, Node)[0])
        marks.reopen(api, (node for node in nodes if marks.CORDONED_BY in node.annotations))
    return Receipt(
        "done", f"Uncordoned {names(node.name for node in nodes)}." if nodes else "No cordon of mine remains."
    )


def _existing(wanted: NodeSet, nodes: Sequence[Node], cluster: str) -> list[Node]:
    """A slip of the finger must never read as an empty node."""
    known = [node.name for node in nodes]
    if unknown := sorted(wanted.names.difference(known)):
        hint = did_you_mean(unknown[0], known) or (f" It has {names(sorted(known))}." if known else "")
        raise Problem(f"Cluster {code(cluster)} has no node called {names(unknown, 'or')}.{hint}")
    if found := wanted.among(nodes):
        return found
    keys = {requirement.key for selector in wanted.selectors for requirement in selector}
    labels = {f"{key}={value}" for node in nodes for key, value in node.labels.items()}
    near = sorted(label for label in labels if label.partition("=")[0] in keys)
    hint = f" Its nodes have {names(near)}." if near else did_you_mean(str(wanted), labels)
    raise Problem(f"No node of cluster {code(cluster)} matches {code(wanted)}.{hint}")


def _connect(request: Request, job: Job) -> Api:
    return connect(job.config, request.arguments["cluster"])


def _pacing(request: Request, job: Job) -> Pacing:
    return Pacing.of(job.config.clusters[request.arguments["cluster"]], request.arguments)


def _offer(request: Request) -> tuple[Offer, ...]:
    return (Offer("Uncordon", "uncordon", f'{request.arguments["cluster"]} "{request.arguments["nodes"]}"'),)


def _digest(request: Request, *agreed: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps([request.command, request.arguments, agreed], sort_keys=True).encode()).hexdigest()
