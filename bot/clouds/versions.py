"""Kubernetes versions, as the clouds write them."""

import re


def version_numbers(version: object) -> list[int]:
    """`1.34.1-gke.200` in a form that sorts. Empty for an alias, and for a value that a plan does not show."""
    return [int(number) for number in re.findall(r"\d{1,9}", version)] if isinstance(version, str) else []
