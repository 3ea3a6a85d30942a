import { el } from "./dom.js";
import { mrkdwn, plain, unescape } from "./mrkdwn.js";

const PARAGRAPHS = { rich_text_section: "div", rich_text_preformatted: "pre", rich_text_quote: "blockquote" };
const RUN_STYLES = { bold: "b", italic: "i", strike: "s", code: "code" };

export function words({ type, text, emoji }) {
  return el("div.words", {}, type === "mrkdwn" ? mrkdwn(text) : emoji === false ? unescape(text) : plain(text));
}

// `press(button, index, node)` is called when one of the block's buttons is clicked.
export function drawBlock(block, press) {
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
      return input(block);
    case "rich_text":
      return el("div.block.words", {}, block.elements.map((each) => el(PARAGRAPHS[each.type], {}, each.elements.map(run))));
    default:
      return el("div.block.section", {},
        el("div", {}, block.text && words(block.text), block.fields && el("div.fields", {}, block.fields.map(words))),
        block.accessory && button(block.accessory, 0));
  }
}

function run({ text, style = {} }) {
  return Object.keys(style).filter((name) => style[name]).reduce((inner, name) => el(RUN_STYLES[name], {}, inner), text);
}

function input({ label, hint, optional, element }) {
  const field = el(`${element.multiline ? "textarea" : "input"}.field`, {
    value: element.initial_value ?? "",
    placeholder: element.placeholder?.text ?? "",
  });
  return el("div.block.input", {},
    el("label", {}, el("b", {}, plain(label.text)), optional && " (optional)", field),
    hint && el("div.context", {}, words(hint)));
}
