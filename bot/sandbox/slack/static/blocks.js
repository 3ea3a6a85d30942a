import { el } from "./dom.js";
import { mrkdwn, plain, unescape } from "./mrkdwn.js";
import { select } from "./select.js";

const PARAGRAPHS = { rich_text_section: "div", rich_text_preformatted: "pre", rich_text_quote: "blockquote" };
const RUN_STYLES = { bold: "b", italic: "i", strike: "s", code: "code" };

export function words({ type, text, emoji }) {
  return el("div.words", {}, type === "mrkdwn" ? mrkdwn(text) : emoji === false ? unescape(text) : plain(text));
}

// `press(button, index, node)` is called when one of the block's buttons is clicked, `suggest(typed)` by its select.
export function drawBlock(block, press, suggest) {
  const button = (each, index) =>
    el(`button.button.${each.style ?? "quiet"}`,
      { type: "button", disabled: !press, onclick: (event) => press(each, index, event.currentTarget) },
      plain(each.text.text));
  switch (block.type) {
    case "header":
      return el("h3.block", {}, words(block.text));
    case "divider":
      return el("hr.block", {});
    case "context":
      return el("div.block.context", {}, block.elements.map(words));
    case "actions":
      return el("div.block.actions", {}, block.elements.map(button));
    case "input":
      return input(block, suggest);
    case "rich_text":
      return el("div.block.words", {}, block.elements.map((each) => el(PARAGRAPHS[each.type], {}, each.elements.map(run))));
    default:
      return el("div.block.section", {},
        el("div", {}, block.text && words(block.text), block.fields && el("div.fields", {}, block.fields.map(words))),
        block.accessory && button(block.accessory, 0));
  }
}

// Rows for `sync`. Blocks are redrawn one by one, so a progress edit leaves the buttons under it alone.
export const blockRows = (blocks, press) =>
  blocks.map((block, index) => [`${index} ${JSON.stringify(block)}`, () => drawBlock(block, (...pressed) => press(index, ...pressed))]);

function run({ text, style = {} }) {
  return Object.keys(style).filter((name) => style[name]).reduce((inner, name) => el(RUN_STYLES[name], {}, inner), text);
}

function textField({ multiline, initial_value }) {
  const field = el(`${multiline ? "textarea" : "input"}.field`, { value: initial_value ?? "", answer: () => field.value });
  return [field];
}

function input({ label, hint, optional, element }, suggest) {
  const [field, options] = element.type === "external_select" ? select(element, suggest) : textField(element);
  field.placeholder = plain(element.placeholder?.text ?? "");
  field.autofocus = Boolean(element.focus_on_load);
  return el("div.block.input", {},
    el("label", {}, el("b", {}, plain(label.text)), optional && " (optional)", field),
    options,
    hint && el("div.context", {}, words(hint)));
}
