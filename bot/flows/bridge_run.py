"""Applying a plan with its pools' pods out of the way: onto the bridges, the apply, and off them again."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

import msgspec
from msgspec.structs import replace

from bot.flows import apply
from bot.flows.bridge import CROSSINGS, bridges_memo
from bot.flows.bridge_route import Crossing, Landing
from bot.flows.pool_site import Site
from bot.kube.tally import lowest_counts
from bot.kube.waiting import Halted, patiently
from bot.model import Control, Job, Preview, Problem, Progress, Receipt, Request, Section
from bot.wording import count, names

_ROLLING_BACK, _POOLS_BEFORE, _LANDED = "bridge.rolling-back", "bridge.pools-before", "bridge.landed"


def cross(request: Request, preview: Preview, job: Job) -> Receipt:
    crossings = msgspec.convert(preview.payload[CROSSINGS], list[Crossing])
    with ExitStack() as stack:
        sites = [stack.enter_context(patiently(job, partial(Site, job, each.cluster))) for each in crossings]
        run = _Run(request, preview, job, list(zip(sites, crossings, strict=True)))
        try:
            return run.to_an_end()
        except Problem as problem:
            return run.cut_short(problem.receipt())


class _Run:
    def __init__(self, request: Request, preview: Preview, job: Job, legs: Sequence[tuple[Site, Crossing]]) -> None:
        self.request, self.preview, self.job, self.legs = request, preview, job, legs
        self.bridges = names(bridge.name for _, crossing in legs for bridge in crossing.bridges)
        self.leaving = names(pool for _, crossing in legs for pool in crossing.leaving)
        self.applied: Receipt | None = None

    def to_an_end(self) -> Receipt:
        if not all(crossing.reversible for _, crossing in self.legs):
            self._only_onward()
        if not self.job.recall(_ROLLING_BACK) and not apply.has_begun(self.job):
            try:
                self._onto_bridges()
            except Halted as halted:
                if halted.control is Control.STOP:
                    raise
                self.job.remember(_ROLLING_BACK, True)
        self._only_onward()
        if self.job.recall(_ROLLING_BACK):
            return self._back()
        if self.job.control() is Control.ROLL_BACK:
            self.job.say("It is too late to roll back: the apply has begun.")
        receipt = Receipt("done", "Terraform had nothing left to do.")
        if self.preview.payload["applies"]:
            self.job.report(Progress("Applying"))
            receipt = apply.apply(self.request, self.preview, self.job)
        if receipt.outcome != "done":
            return self.cut_short(receipt)
        self.applied = receipt
        self._off_bridges()
        drift = [
            Section(text=f"I grew {landing} to {count(landing.grow_to, 'node')}. {landing.drift}", tone="warning")
            for _, crossing in self.legs
            for landing in crossing.landings
            if landing.grow_to
        ]
        moved = (
            f"The pods crossed {self.bridges}, which is gone." if self.bridges else f"{self.leaving} was empty by then."
        )
        return self._ended(replace(receipt, text=f"{receipt.text} {moved}", sections=(*receipt.sections, *drift)))

    def _onto_bridges(self) -> None:
        legs = [(site, crossing) for site, crossing in self.legs if crossing.leaving]
        for site, crossing in legs:
            for bridge in crossing.bridges:
                site.create(bridge)
        for site, crossing in legs:
            for bridge in crossing.bridges:
                site.await_ready(bridge.name)
            site.await_traffic(crossing.leaving, crossing.bridge_names)
        for site, crossing in legs:
            self.job.say(f"Cordoning {names(crossing.leaving)} and moving the pods.")
            site.shield(*crossing.leaving)  # emptied nodes would be scaled away, and with them the way back
            site.empty(crossing.leaving, crossing.consent, onto=crossing.bridge_names)
        for site, crossing in legs:
            site.soak(crossing.leaving, crossing.consent)
        before = {site.name: patiently(self.job, site.pools.names) for site, _ in self.legs}
        self.job.remember(_POOLS_BEFORE, self.job.recall(_POOLS_BEFORE) or before)
        for site, crossing in legs:
            site.confirm_empty(crossing.leaving, crossing.consent, crossing.bridge_names)
        if legs:
            self.job.say(f"No pod is left on {self.leaving}. Applying the plan.")

    def _off_bridges(self) -> None:
        for site, crossing in self.legs:
            bridges = [bridge.name for bridge in crossing.bridges if site.look(bridge.name)]
            landings = self._named(site, crossing.landings)
            onto = [landing.name for landing in landings]
            if bridges and site.name not in (self.job.recall(_LANDED) or ()):
                site.shield(*bridges)
                for landing in landings:
                    site.await_ready(landing.name, landing.grow_to)
                site.await_traffic(bridges, onto)
                self.job.say(f"Moving the pods off {names(bridges)}.")
                site.empty(bridges, crossing.consent, onto=onto)
                site.soak(bridges, crossing.consent)
                self.job.remember(_LANDED, [*(self.job.recall(_LANDED) or ()), site.name])
            self._take_down(site, crossing, onto)

    def _named(self, site: Site, landings: Sequence[Landing]) -> list[Landing]:
        """Pools whose names Terraform made up are those that were not there before."""
        named = [landing for landing in landings if landing.name]
        unnamed = [landing for landing in landings if not landing.name]
        known = {*self.job.recall(_POOLS_BEFORE)[site.name], *(landing.name for landing in named)}
        fresh = [name for name in patiently(self.job, site.pools.names) if name not in known] if unnamed else []
        if len(fresh) == len(unnamed) == 1:
            return [*named, replace(unnamed[0], name=fresh[0])]
        return [*named, *map(Landing, fresh)]  # with no telling which is which, none is grown

    def _back(self) -> Receipt:
        for site, crossing in self.legs:
            site.reopen()
            if bridges := [bridge.name for bridge in crossing.bridges if site.owns(bridge)]:
                site.empty(bridges, crossing.consent, onto=crossing.leaving)
            self._take_down(site, crossing, crossing.leaving)
        rest = f"has its own back, and {self.bridges} is gone" if self.bridges else "those that had moved stay away"
        return self._ended(Receipt("rolled_back", f"Nothing was applied. {self.leaving} takes pods again and {rest}."))

    def _take_down(self, site: Site, crossing: Crossing, onto: Sequence[str]) -> None:
        for bridge in crossing.bridges:
            site.delete(bridge, crossing.consent, onto)
        site.reopen()

    def cut_short(self, receipt: Receipt) -> Receipt:
        """The pods stay wherever they are, and so do the bridges."""
        untidy = " ".join(filter(None, (site.tidy() for site, _ in self.legs)))
        text = receipt.text.replace("Nothing was changed.", "Terraform changed nothing.")
        if self.applied:
            text = f"{self.applied.text} {text}"
        elif not apply.has_begun(self.job):
            text = "Nothing was applied." if receipt.outcome == "stopped" else f"{text} Nothing was applied."
        if self.bridges:
            text += (
                f" Pods that are on {self.bridges} stay there and keep serving, and a new plan carries on from there."
            )
        else:
            text += " Pods that had moved stay where they are."
        left = {each.cluster: each.landings for _, each in self.legs if each.bridges}
        return replace(
            receipt,
            text=f"{text} {untidy}".strip(),
            sections=(*receipt.sections, *lowest_counts(self.job)),
            memo=(self.applied or receipt).memo | bridges_memo(self.job, standing=left),
        )

    def _ended(self, receipt: Receipt) -> Receipt:
        memo = bridges_memo(self.job, gone=[site.name for site, _ in self.legs] + self.preview.payload["cleared"])
        return replace(receipt, sections=(*receipt.sections, *lowest_counts(self.job)), memo=receipt.memo | memo)

    def _only_onward(self) -> None:
        for site, _ in self.legs:
            site.only_onward()
