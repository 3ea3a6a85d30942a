"""The Block Kit that the stand-in accepts, with Slack's size limits. Anything else is refused."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from bot.sandbox.slack.markup import Json, parts
from bot.sandbox.slack.refusal import Refused

# Undocumented, and measured by others on whole messages.
MESSAGE_CEILING = 13_200
MIN_QUERY_LENGTH = 3


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Plain(Shape):
    type: Literal["plain_text"]
    text: str = Field(min_length=1)
    emoji: bool = True


class Mrkdwn(Shape):
    type: Literal["mrkdwn"]
    text: str = Field(min_length=1)
    verbatim: bool = False


def _at_most(limit: int) -> AfterValidator:
    def check(words: Plain | Mrkdwn) -> Plain | Mrkdwn:
        if len(words.text) > limit:
            raise ValueError(f"must be less than {limit + 1} characters")
        return words

    return AfterValidator(check)


def _refuse_repeats(name: str, values: Iterable[str | None]) -> None:
    if repeated := [value for value, count in Counter(values).items() if value and count > 1]:
        raise ValueError(f'{name} "{repeated[0]}" already exists')


Text = Annotated[Plain | Mrkdwn, Field(discriminator="type")]
Id = Annotated[str, Field(max_length=255)]


class Confirm(Shape):
    title: Annotated[Plain, _at_most(100)]
    text: Annotated[Text, _at_most(300)]
    confirm: Annotated[Plain, _at_most(30)]
    deny: Annotated[Plain, _at_most(30)]
    style: Literal["primary", "danger"] | None = None


class Button(Shape):
    type: Literal["button"]
    text: Annotated[Plain, _at_most(75)]
    action_id: Id | None = None
    value: str | None = Field(None, min_length=1, max_length=2000)
    url: str | None = Field(None, max_length=3000)
    style: Literal["primary", "danger"] | None = None
    confirm: Confirm | None = None
    accessibility_label: str | None = Field(None, max_length=75)


class TextInput(Shape):
    type: Literal["plain_text_input"]
    action_id: Id | None = None
    placeholder: Annotated[Plain, _at_most(150)] | None = None
    initial_value: str | None = None
    multiline: bool = False
    focus_on_load: bool = False
    min_length: int = Field(0, ge=0, le=3000)
    max_length: int = Field(3000, ge=1, le=3000)


class Option(Shape):
    text: Annotated[Plain, _at_most(75)]
    value: str = Field(min_length=1, max_length=150)
    description: Annotated[Plain, _at_most(75)] | None = None


class Suggestions(Shape):
    options: list[Option] = Field([], max_length=100)


class ExternalSelect(Shape):
    type: Literal["external_select"]
    action_id: Id | None = None
    placeholder: Annotated[Plain, _at_most(150)] | None = None
    initial_option: Option | None = None
    min_query_length: int = Field(MIN_QUERY_LENGTH, ge=0)
    focus_on_load: bool = False


class Block(Shape):
    block_id: Id | None = None


class Section(Block):
    type: Literal["section"]
    text: Annotated[Text, _at_most(3000)] | None = None
    fields: list[Annotated[Text, _at_most(2000)]] | None = Field(None, min_length=1, max_length=10)
    accessory: Button | None = None
    expand: bool = False

    @model_validator(mode="after")
    def says_something(self) -> Self:
        if not (self.text or self.fields):
            raise ValueError("must define either text or fields")
        return self


class Header(Block):
    type: Literal["header"]
    text: Annotated[Plain, _at_most(150)]


class Context(Block):
    type: Literal["context"]
    elements: list[Annotated[Text, _at_most(3000)]] = Field(min_length=1, max_length=10)


class Divider(Block):
    type: Literal["divider"]


class Actions(Block):
    type: Literal["actions"]
    elements: list[Button] = Field(min_length=1, max_length=25)

    @model_validator(mode="after")
    def tells_buttons_apart(self) -> Self:
        _refuse_repeats("action_id", (button.action_id for button in self.elements))
        return self


class Input(Block):
    type: Literal["input"]
    label: Annotated[Plain, _at_most(2000)]
    element: TextInput | ExternalSelect = Field(discriminator="type")
    hint: Annotated[Plain, _at_most(2000)] | None = None
    optional: bool = False


class Run(Shape):
    type: Literal["text"]
    text: str = Field(min_length=1)
    style: dict[Literal["bold", "italic", "strike", "code"], bool] | None = None


class Paragraph(Shape):
    type: Literal["rich_text_section", "rich_text_preformatted", "rich_text_quote"]
    elements: list[Run]
    border: Literal[0, 1] = 0


class RichText(Block):
    type: Literal["rich_text"]
    elements: list[Paragraph]


AnyBlock = Annotated[Section | Header | Context | Divider | Actions | Input | RichText, Field(discriminator="type")]


class Surface(Shape):
    blocks: list[AnyBlock] = Field(max_length=50)

    @model_validator(mode="after")
    def tells_blocks_apart(self) -> Self:
        _refuse_repeats("block_id", (block.block_id for block in self.blocks))
        return self


class View(Surface):
    blocks: list[AnyBlock] = Field(max_length=100)
    callback_id: Id = ""
    private_metadata: str = Field("", max_length=3000)


class Home(View):
    type: Literal["home"]


class Modal(View):
    type: Literal["modal"]
    title: Annotated[Plain, _at_most(24)]
    submit: Annotated[Plain, _at_most(24)] | None = None
    close: Annotated[Plain, _at_most(24)] | None = None
    clear_on_close: bool = False
    notify_on_close: bool = False

    @model_validator(mode="after")
    def can_be_submitted(self) -> Self:
        if not self.submit and any(isinstance(block, Input) for block in self.blocks):
            raise ValueError("must define submit to use an input block")
        return self


def check_message(text: str, blocks: Any, text_limit: int) -> None:
    _check(Surface, {"blocks": blocks})
    if not text and not blocks:
        raise Refused("no_text")
    if len(text) > text_limit:
        raise Refused("msg_too_long")
    if sum(len(part["text"]) for part in parts(blocks, "mrkdwn", "plain_text", "text")) > MESSAGE_CEILING:
        raise Refused("msg_blocks_too_long")


def check_modal(view: Any) -> None:
    _check(Modal, view)


def check_home(view: Any) -> None:
    _check(Home, view)


def check_suggestions(ack: Json) -> None:
    _check(Suggestions, ack, "invalid_options")


def _check(shape: type[Shape], value: Any, error: str = "invalid_blocks") -> None:
    try:
        shape.model_validate(value)
    except ValidationError as invalid:
        details = (f"[ERROR] {each['msg']} [/{'/'.join(map(str, each['loc']))}]" for each in invalid.errors())
        raise Refused(error, *details) from None
