"""A plan, read. Nothing that it offers holds a secret, so no later code can leak one."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial

import msgspec

from bot.model import Problem
from bot.terraform.addresses import is_within
from bot.terraform.reading.changes import Action, Change, safe_address
from bot.terraform.reading.configuration import Configuration
from bot.terraform.reading.differences import Difference, difference, differences
from bot.terraform.reading.document import OUT_OF_MEMORY, Row, parse, read_document
from bot.terraform.reading.harvest import marked_in, plan_secrets, plan_suspects
from bot.terraform.reading.secrets import Secrets
from bot.terraform.reading.values import Cleaner


@dataclass(frozen=True)
class Counts:
    """As Terraform counts: a replacement is also one add and one destroy."""

    add: int = 0
    change: int = 0
    destroy: int = 0
    replace: int = 0
    imports: int = 0
    move: int = 0
    forget: int = 0

    def __str__(self) -> str:
        rare = {"import": self.imports, "move": self.move, "forget": self.forget}
        always = f"{self.add:,} to add, {self.change:,} to change, {self.destroy:,} to destroy"
        return ", ".join([always, *(f"{number:,} to {verb}" for verb, number in rare.items() if number)])


@dataclass(frozen=True)
class Invocation:
    address: str
    trigger: str


class Plan:
    def __init__(self, data: bytes, known_secrets: Iterable[str] = ()) -> None:
        self._document = document = read_document(data)
        self.configuration = Configuration(document.configuration)
        self._secrets = Secrets((*known_secrets, *plan_secrets(document, self.configuration)))
        self._change = partial(Change, secrets=self._secrets, edits={})
        self.errored = bool(document.errored)
        self.partial = document.complete is False and not self.errored
        self.only_refreshes = not document.resource_changes  # any other plan lists what it leaves alone too
        self.changes: list[Change] = []
        """Managed resources that change, move or are imported."""
        self.reads: list[Change] = []
        self._idle: dict[str, list[Row]] = defaultdict(list)
        for row in document.resource_changes or ():
            if row.mode == "ephemeral" and row.change.actions == ("open",):
                continue  # OpenTofu lists these in every plan, though they leave nothing behind
            if row.mode == "data":
                self.reads += [self._change(row)] if row.change.actions == ("read",) else []
            elif _is_idle(row):
                self._idle[row.type].append(row)
            else:
                self.changes.append(self._change(row))

    @cached_property
    def counts(self) -> Counts:
        actions = Counter(change.action for change in self.changes)
        replace = actions[Action.REPLACE]
        successors = sum(len(change.actions) == 2 for change in self.changes if change.action is Action.FORGET)
        return Counts(
            add=actions[Action.CREATE] + replace + successors,
            change=actions[Action.UPDATE],
            destroy=actions[Action.DELETE] + replace,
            replace=replace,
            imports=sum(change.importing for change in self.changes),
            move=sum(change.moved_from is not None for change in self.changes),
            forget=actions[Action.FORGET],
        )

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.outputs or self.invocations or self.deferred or self.reads or self.errored)

    def changing(self, *types: str) -> list[Change]:
        return [change for name in types for change in self._by_type.get(name, ())]

    def resources(self, *types: str) -> list[Change]:
        """Every managed resource of these types, those left alone included."""
        return self.changing(*types) + [self._change(row) for name in types for row in self._idle.get(name, ())]

    def covers(self, scope: str) -> bool:
        """Whether a resource or module address matches anything in the plan."""
        state = self._document.prior_state
        read = (item for item in state.values.root_module.walk() if item.mode == "data") if state else ()
        return any(is_within(row.address, scope) for row in self._document.resource_changes or ()) or any(
            is_within(item.address, scope) for item in read
        )

    @cached_property
    def drift(self) -> dict[str, Change]:
        """What changed outside Terraform, by address. It is not planned work."""
        found = (self._change(row) for row in self._document.resource_drift or () if row.mode != "data")
        return {change.address: change for change in found}

    @cached_property
    def relevant(self) -> dict[str, set[str | None]]:
        """By resource, the attributes whose values fed into a planned change. None stands for all of them."""
        found = defaultdict(set)
        for item in self._document.relevant_attributes or ():
            found[self.safe_address(item.resource)].add(str(item.attribute[0]) if item.attribute else None)
        return dict(found)

    @cached_property
    def deferred(self) -> list[tuple[Change, str]]:
        deferrals = self._document.deferred_changes or ()
        return [(self._change(item.resource_change), item.reason) for item in deferrals]

    @cached_property
    def invocations(self) -> list[Invocation]:
        found = []
        for item in self._document.action_invocations or ():
            trigger = item.lifecycle_action_trigger or {}
            parts = (trigger.get("action_trigger_event"), trigger.get("triggering_resource_address"))
            when = safe_address(" ".join(str(part) for part in parts if part), self._secrets)
            found.append(Invocation(safe_address(item.address, self._secrets), when))
        return found

    @cached_property
    def outputs(self) -> list[Difference]:
        return list(self._outputs())

    def _outputs(self) -> Iterator[Difference]:
        for name, delta in (self._document.output_changes or {}).items():
            if delta.actions == ("no-op",):
                continue
            cleaner = Cleaner(self._secrets, "", frozenset(marked_in(delta)))
            old = cleaner.clean({name: parse(delta.before)}, {name: parse(delta.before_sensitive)}, None)
            new = cleaner.clean(
                {name: parse(delta.after)}, {name: parse(delta.after_sensitive)}, {name: parse(delta.after_unknown)}
            )
            yield from list(differences(old, new)) or [difference((name,), old[name], new[name])]

    @property
    def has_ephemeral_variables(self) -> bool:
        """They are left out of a saved plan, and must be given again to apply it."""
        return bool(self.configuration.variables - set(self._document.variables or ()))

    def scrub(self, text: str) -> str:
        return self._secrets.scrub(text)

    def safe_address(self, address: str) -> str:
        return safe_address(address, self._secrets)

    @cached_property
    def secrets(self) -> Secrets:
        """For scrubbing what Terraform prints."""
        return self._secrets.plus(plan_suspects(self._document))

    def fingerprint(self, salt: bytes) -> str:
        """Equal for plans with the same changes, configuration and variables. Salted, or a secret could be guessed."""
        document = self._document
        rows = [row for row in document.resource_changes or () if not _is_idle(row)]
        parts = [rows, document.output_changes, document.action_invocations, document.configuration, document.variables]
        return hashlib.sha256(salt + msgspec.json.encode(parts)).hexdigest()

    @cached_property
    def _by_type(self) -> dict[str, list[Change]]:
        found = defaultdict(list)
        for change in self.changes:
            found[change.type].append(change)
        return found


@contextmanager
def unreadable_as_problem() -> Iterator[None]:
    """Values are parsed late, so wrap the whole analysis of a file that Terraform may not have written."""
    try:
        yield
    except MemoryError:
        raise Problem(OUT_OF_MEMORY) from None
    except RecursionError:
        raise Problem("This plan's values are nested hundreds deep, which is more than secondkey reads.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        cause = "some of it is not UTF-8" if isinstance(error, UnicodeError) else error
        raise Problem(f"This plan is damaged: {cause}. Run `terraform show -json tfplan` again.") from None


def _is_idle(row: Row) -> bool:
    unmoved = row.previous_address in (None, "", row.address)
    return row.change.actions == ("no-op",) and row.change.importing is None and unmoved
