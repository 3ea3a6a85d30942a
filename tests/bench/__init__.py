"""Benchmarks. Each figure stands beside a peer or a floor from the same run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    what: str
    ours: float
    peer: float
    peer_name: str
    unit: str = "s"
    most_ratio: float | None = None
    most: float | None = None

    def __str__(self):
        ratio = self.ours / self.peer
        limits = [(ratio, self.most_ratio, "×"), (self.ours, self.most, f" {self.unit}")]
        targets = [
            f"at most {limit:.3g}{unit}: {'met' if value <= limit else 'MISSED'}"
            for value, limit, unit in limits
            if limit
        ]
        ours, peer = (f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in (self.ours, self.peer))
        cells = (
            self.what,
            f"{ours} {self.unit}",
            f"{peer} {self.unit}, {self.peer_name}",
            f"{ratio:.2f}",
            "; ".join(targets),
        )
        return f"| {' | '.join(cells)} |"
