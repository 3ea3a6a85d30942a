"""A modal's inputs: how answers become `view.state`, and what Slack's own client refuses to send."""

from dataclasses import dataclass

from bot.sandbox.slack.markup import Json, parts

Answer = str | Json | None  # typed text, a chosen option, or nothing


@dataclass(frozen=True)
class Field:
    block_id: str
    action_id: str
    element: Json
    optional: bool

    @property
    def is_select(self) -> bool:
        return bool(self.element["type"] == "external_select")

    def state(self, answer: Answer) -> Json:
        key = "selected_option" if self.is_select else "value"
        return {self.action_id: {"type": self.element["type"], key: answer or None}}

    def complaint(self, answer: Answer) -> str:
        if isinstance(answer, dict):
            return ""
        if not answer or not answer.strip():
            return "" if self.optional else "Please complete this required field."
        least, most = self.element.get("min_length", 0), self.element.get("max_length", 3000)
        return "" if least <= len(answer) <= most else f"Please enter between {least} and {most} characters."


def fields(view: Json) -> list[Field]:
    return [
        Field(
            block.get("block_id", f"b{index}"),
            block["element"].get("action_id", "a0"),
            block["element"],
            block.get("optional", False),
        )
        for index, block in enumerate(parts(view["blocks"], "input"))
    ]


def first_select(view: Json) -> int:
    for index, field in enumerate(fields(view)):
        if field.is_select:
            return index
    raise LookupError("the modal has no select")


def label(option: Json) -> str:
    return str(option["text"]["text"])


def answers(view: Json, texts: list[str], choose: str | None, offered: list[Json]) -> list[Answer]:
    """The texts go to the text inputs in order, and the choice to the first select."""
    typed = iter(texts)
    given = [field.element.get("initial_option") if field.is_select else next(typed, "") for field in fields(view)]
    if choose is not None:
        labels = [label(option) for option in offered]
        if choose not in labels:
            raise LookupError(f"no {choose!r} option; the last suggestions were {labels}")
        given[first_select(view)] = offered[labels.index(choose)]
    return given
