"""Carrying out a rotation: new capacity first, then the pods, and the delete last."""

import msgspec
from msgspec import Struct

from bot.flows.pool_site import Copy, Site
from bot.kube import marks
from bot.kube.tally import Moved, lowest_counts
from bot.kube.waiting import Halted, patiently
from bot.model import Control, Job, Offer, Outcome, Preview, Problem, Receipt, Request, Stopped
from bot.wording import code, count

_DELETING, _ROLLING_BACK, _SOAKED = "rotate.deleting", "rotate.rolling-back", "rotate.soaked"


class Rotation(Struct, frozen=True):
    """A preview's payload."""

    cluster: str
    old: str
    new: str
    copy: Copy | None
    """None where the new pool is someone else's."""
    consent: list[str]
    keep: bool
    afterwards: str = ""
    """What is left for people to do about a pool that is kept."""
    new_was_empty: bool = True
    path: str = ""
    """The old pool's, which ties the keys to one account and cluster."""


def execute(request: Request, preview: Preview, job: Job) -> Receipt:
    rotation = msgspec.convert(preview.payload, Rotation)
    with patiently(job, lambda: Site(job, rotation.cluster, request.arguments)) as site:
        run = _Run(rotation, site, job)
        try:
            return run.to_an_end()
        except Problem as problem:
            return run.cut_short(problem)


class _Run:
    def __init__(self, rotation: Rotation, site: Site, job: Job) -> None:
        self.rotation, self.site, self.job = rotation, site, job
        self.old, self.new = code(rotation.old), code(rotation.new)

    def to_an_end(self) -> Receipt:
        if not self.job.recall(_ROLLING_BACK):
            try:
                return self._forward()
            except Halted as halted:
                if halted.control is Control.STOP:
                    raise
        self.site.only_onward()
        if not self.site.look(self.rotation.old):
            self.job.say(f"It is too late to roll back: {self.old} is being deleted.")
            return self._finish()
        self.job.remember(_ROLLING_BACK, True)
        return self._back()

    def _forward(self) -> Receipt:
        site, rotation = self.site, self.rotation
        if not site.look(rotation.old):
            return self._finish()
        if not self.job.recall(_SOAKED):
            if rotation.copy:
                site.create(rotation.copy)
            site.await_ready(rotation.new, rotation.copy.size if rotation.copy else 0)
            site.await_traffic([rotation.old], [rotation.new])
            self.job.say(f"The nodes of {self.new} are Ready. Cordoning {self.old} and moving its pods.")
            site.shield(rotation.old)  # emptied nodes would be scaled away, and with them the way back
            site.empty([rotation.old], rotation.consent, onto=[rotation.new])
            self.job.say(f"{self.old} is empty.")
            if not rotation.keep:
                site.soak([rotation.old], rotation.consent)
            self.job.remember(_SOAKED, True)
        if rotation.keep:
            site.confirm_empty([rotation.old], rotation.consent, [rotation.new])
            patiently(self.job, lambda: marks.unshield(site.api))
            text = f"{self._moved} It stays, empty and cordoned, beside {self.new}. {rotation.afterwards}"
            uncordon = Offer("Uncordon", "uncordon", f"{rotation.cluster} {site.nodes(rotation.old)}")
            return self._receipt("done", text, uncordon)
        site.start_deleting(rotation.old, rotation.consent, [rotation.new], lambda: self.job.remember(_DELETING, True))
        return self._finish()

    def _finish(self) -> Receipt:
        self.site.only_onward()
        self.site.await_gone(self.rotation.old)
        self.site.reopen()
        if self.job.recall(_DELETING):
            return self._receipt("done", f"{self._moved} It is deleted, and {self.new} has taken its place.")
        return self._receipt(
            "failed", f"Someone else deleted {self.old} before I had finished, so check its workloads. {self._moved}"
        )

    def _back(self) -> Receipt:
        site, rotation = self.site, self.rotation
        site.reopen()
        if not rotation.new_was_empty:
            text = (
                f"{self.old} takes pods again. Those that had moved stay on {self.new}: "
                "it has pods of its own, so I do not empty it."
            )
            return self._receipt("rolled_back", text)
        if site.owns(rotation.copy) if rotation.copy else site.look(rotation.new):
            site.empty([rotation.new], rotation.consent, onto=[rotation.old])
        if not site.look(rotation.old):
            raise Problem(f"{self.old} went away during the roll back, so I keep {self.new}.")
        if rotation.copy:
            site.delete(rotation.copy, rotation.consent, [rotation.old])
        site.reopen()
        fate = "stays, since I did not create it" if site.look(rotation.new) else "is gone"
        return self._receipt("rolled_back", f"{self.old} takes pods again and has its own back. {self.new} {fate}.")

    def cut_short(self, problem: Problem) -> Receipt:
        """Stop deletes nothing, so that either way on stays open."""
        rotation = self.rotation
        untidy = self.site.tidy()
        offers: list[Offer] = []
        try:
            old, new = (self.site.alive(name) for name in (rotation.old, rotation.new))
        except Problem as unseen:
            state = f"I cannot see what state the pools are in. {unseen.text}"
        else:
            back = Offer("Move back", "rotate-pool", f"{rotation.cluster} {rotation.new} to={rotation.old}")
            if not old:
                state = f"{self._moved} The cloud goes on deleting {self.old}."
            elif not new:
                state = f"{self.old} is as it was, and there is no {self.new}."
            else:
                state = f"Both pools are running. {self._moved} {'' if untidy else f'{self.old} takes pods again.'}"
                state = f"{state.strip()} The same command carries on from here."
                offers = [back] if rotation.copy else []
        stopped = isinstance(problem, Stopped)
        text = " ".join(filter(None, ("" if stopped else problem.text, state.strip(), untidy)))
        return self._receipt("stopped" if stopped else "failed", text, *offers)

    @property
    def _moved(self) -> str:
        moved = Moved.recalled(self.job).legs.get(str(self.site.nodes(self.rotation.old)), 0)
        if not self.job.recall(_SOAKED):
            return f"Some pods may have moved to {self.new}, and stay there." if moved else "No pod has moved."
        return f"Moved {count(moved, 'pod')} off {self.old}."

    def _receipt(self, outcome: Outcome, text: str, *offers: Offer) -> Receipt:
        return Receipt(outcome, text.strip(), lowest_counts(self.job), offers)
