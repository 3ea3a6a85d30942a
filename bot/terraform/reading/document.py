"""The JSON that `terraform show -json` prints. Attribute values stay unparsed until something needs them."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from bot.model import Problem

LARGEST = 2048 * 2**20
OUT_OF_MEMORY = "This file is too large for the memory that there is. Plan a part of it."
_NULL = Raw(b"null")
_MAKE_ONE = "Run `terraform plan -out=tfplan`, then `terraform show -json tfplan`."


class Delta(Struct, gc=False):
    actions: tuple[str, ...] | None = None
    before: Raw = _NULL
    after: Raw = _NULL
    after_unknown: Raw = _NULL
    before_sensitive: Raw = _NULL
    after_sensitive: Raw = _NULL
    replace_paths: tuple[tuple[Any, ...], ...] | None = None
    importing: dict[str, Any] | None = None


class Row(Struct, gc=False):
    address: str
    change: Delta
    type: str = ""
    mode: str = "managed"
    previous_address: str | None = None
    deposed: str | None = None
    action_reason: str | None = None


class Deferral(Struct):
    resource_change: Row
    reason: str = ""


class Invocation(Struct):
    address: str = ""
    config_values: Raw = _NULL
    config_sensitive: Raw = _NULL
    lifecycle_action_trigger: dict[str, Any] | None = None


class Output(Struct):
    value: Any = None
    sensitive: bool = False


class StoredResource(Struct, gc=False):
    address: str = ""
    mode: str = "managed"
    type: str = ""
    values: Raw = _NULL
    sensitive_values: Raw = _NULL


class StoredModule(Struct):
    resources: list[StoredResource] | None = None
    child_modules: "list[StoredModule] | None" = None

    def walk(self) -> Iterator[StoredResource]:
        yield from self.resources or ()
        for child in self.child_modules or ():
            yield from child.walk()


class Values(Struct):
    outputs: dict[str, Output] | None = None
    root_module: StoredModule = msgspec.field(default_factory=StoredModule)


class State(Struct):
    values: Values = msgspec.field(default_factory=Values)


class Relevant(Struct, gc=False):
    resource: str = ""
    attribute: list[Any] | None = None


class Document(Struct):
    format_version: str | None = None
    terraform_version: str = ""
    variables: dict[str, Any] | None = None
    resource_changes: list[Row] | None = None
    resource_drift: list[Row] | None = None
    deferred_changes: list[Deferral] | None = None
    action_invocations: list[Invocation] | None = None
    output_changes: dict[str, Delta] | None = None
    relevant_attributes: list[Relevant] | None = None
    prior_state: State | None = None
    configuration: Raw = _NULL
    errored: bool | None = None
    complete: bool | None = None
    # These only tell a plan from other files.
    planned_values: Raw = _NULL
    values: Raw = _NULL
    lineage: Raw = _NULL


parse = msgspec.json.Decoder().decode


def read_document(data: bytes) -> Document:
    try:
        if (encoding := json.detect_encoding(data)) != "utf-8":
            data = data.decode(encoding).encode()
        document = msgspec.json.decode(data, type=Document)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Problem(_what_it_is(data, error)) from None
    if document.values != _NULL or document.lineage != _NULL:
        raise Problem(f"This is a state file, not a plan. {_MAKE_ONE}")
    parts = (document.resource_changes, document.output_changes, document.errored)
    if all(part is None for part in parts) and document.planned_values == _NULL:
        raise Problem(_what_it_is(data, None))
    if not (document.format_version or "1.").startswith(("0.", "1.")):
        raise Problem(
            "This plan's format is newer than 1.x, which is the latest that secondkey reads. Upgrade secondkey."
        )
    return document


def _what_it_is(data: bytes, error: Exception | None) -> str:
    """Quotes nothing from the file, which may hold secrets."""
    start = data[:4096].lstrip()
    if not start:
        return f"This file is empty. {_MAKE_ONE}"
    if b'"@level"' in start:
        return f"This is the event stream of `plan -json`, not the plan itself. {_MAKE_ONE}"
    if isinstance(error, msgspec.ValidationError):
        return f"This is JSON, but not a Terraform plan: {error}. {_MAKE_ONE}"
    if error is None:
        return f"This is JSON, but not a Terraform plan: it has no `resource_changes` or `planned_values`. {_MAKE_ONE}"
    if start.startswith(b"{"):
        flaw = "is cut off before its end" if "truncated" in str(error) else f"is damaged ({error})"
        flaw = "is not UTF-8 or UTF-16" if isinstance(error, UnicodeError) else flaw
        return (
            f"This JSON {flaw}. Run `terraform show -json tfplan` again, and keep all of its output and nothing else."
        )
    if re.search(rb'^\{"format_version"', data[:65536], re.M):
        return "This has other output before the plan's JSON. Save only what `terraform show -json tfplan` prints."
    if re.search(rb"Terraform|OpenTofu|Plan:|No changes|Refreshing state|Changes to Outputs", start):
        return f"This is a plan's text, which leaves out what secondkey needs. {_MAKE_ONE}"
    return f"This is not a Terraform plan. {_MAKE_ONE}"
