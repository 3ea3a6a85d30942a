"""For each way that Terraform fails: the cause, and the next step."""

import re
from collections.abc import Sequence

from bot.model import Problem
from bot.terraform.running.output import Diagnostic
from bot.wording import code

_STALE = "Saved plan is stale|does not match the given state"
_ADVICE = {
    _STALE: "The state has changed since this plan was made. Plan again.",
    "No value for required variable": "Give it a value through the project's `var_files`, `env` or `pass_env`.",
    "No valid credential sources|could not find default credentials|ExpiredToken|InvalidClientTokenId": (
        "The worker has no working cloud credentials. Check them, and the project's `account`."
    ),
    "Instance cannot be destroyed|prevent_destroy": "If destroying it is intended, take `prevent_destroy` out first.",
    "Failed to download module": "Check the module's `source`, and that the worker's git credentials can read it.",
    "Unsupported (Terraform|OpenTofu) Core version": (
        "The worker's version is not one that `required_version` allows. Point the project's `binary` at one that is."
    ),
    "Saving a generated plan is currently not supported|Saved plans not allowed": (
        "This backend runs plans remotely, which secondkey does not support. Set its execution mode to local."
    ),
}


class LockedOut(Problem):
    def __init__(self, text: str, lines: Sequence[str], lock: dict[str, str]) -> None:
        super().__init__(text, lines)
        self.lock = lock


def lock_holder(errors: Sequence[Diagnostic]) -> dict[str, str] | None:
    """What the backend says of the lock that stopped Terraform, if one did."""
    for error in errors:
        if "Error acquiring the state lock" in error.summary:
            return dict(re.findall(r"^ +(ID|Who|Operation|Created|Path): +(\S[^\n]*)", error.detail, re.M))
    return None


def refused_outright(errors: Sequence[Diagnostic]) -> bool:
    """Whether an apply ended before it could touch even the state."""
    return lock_holder(errors) is not None or any(re.search(_STALE, error.summary) for error in errors)


def next_step(errors: Sequence[Diagnostic], otherwise: str) -> str:
    """Fixed words only, but for a lock's holder."""
    if (lock := lock_holder(errors)) is not None:
        holder = f" by {code(lock['Who'])} since {lock.get('Created', '?')[:19]}" if "Who" in lock else ""
        return f"The state is locked{holder}. Wait for that run to end or, if it is dead, use `/secondkey unlock`."
    text = "\n".join(f"{error.summary}\n{error.detail}" for error in errors)
    return next((advice for pattern, advice in _ADVICE.items() if re.search(pattern, text)), otherwise)
