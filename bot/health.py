"""`/healthz` and `/metrics`, in front of Slack's own route."""

import time
from collections.abc import Iterable, Iterator
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import CollectorRegistry, ProcessCollector, make_wsgi_app
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from bot.approvals.ledger import Ledger
from bot.approvals.tickets import AT_WORK, OPEN, State

_STUCK_SECONDS = 120


class Health(Collector):
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._turned: dict[str, float] = {}
        registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)
        self._metrics = make_wsgi_app(registry)

    def turned(self, loop: str) -> None:
        self._turned[loop] = time.monotonic()

    def in_front_of(self, slack: WSGIApplication | None) -> WSGIApplication:
        def route(environment: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
            path = environment.get("PATH_INFO")
            if path == "/metrics":
                return list(self._metrics(environment, respond))
            if path != "/healthz" and slack:
                return slack(environment, respond)
            status, text = self._verdict() if path == "/healthz" else ("404 Not Found", "not found")
            respond(status, [("Content-Type", "text/plain")])
            return [text.encode() + b"\n"]

        return route

    def _verdict(self) -> tuple[str, str]:
        """Slack being down is not a fault here: a restart would not mend it."""
        stuck = [loop for loop, at in self._turned.items() if time.monotonic() - at > _STUCK_SECONDS]
        return ("503 Service Unavailable", f"stuck: {', '.join(stuck)}") if stuck else ("200 OK", "ok")

    def collect(self) -> Iterator[Metric]:
        counts = self._ledger.counts()
        open_now = GaugeMetricFamily("secondkey_requests_open", "Requests that have not ended", labels=["state"])
        ended = CounterMetricFamily("secondkey_requests_ended", "Requests that have ended", labels=["state"])
        for state in State:
            (open_now if state in OPEN else ended).add_metric([state], counts.get(state, 0))
        yield open_now
        yield ended
        working = self._ledger.in_state(*AT_WORK)
        gauges = {
            "jobs_paused": ("Jobs waiting for Resume", sum(bool(ticket.held) for ticket in working)),
            "jobs_unheard": ("Jobs with no live worker", sum(bool(ticket.trouble) for ticket in working)),
            "slack_backlog": ("Messages that Slack has yet to be sent", len(self._ledger.outbox.due())),
            "freezes": ("Freezes that people have declared", len(self._ledger.freezes.all())),
        }
        for name, (about, value) in gauges.items():
            yield GaugeMetricFamily(f"secondkey_{name}", about, value)
