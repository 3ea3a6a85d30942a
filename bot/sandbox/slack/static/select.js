import { el } from "./dom.js";
import { plain } from "./mrkdwn.js";

const PAUSE_MS = 120;
let made = 0;

// An `external_select`. `suggest(typed)` asks the app for options, and the field's `answer()` is the chosen one.
export function select(element, suggest) {
  const list = el("div.options", { id: `options-${++made}`, role: "listbox", hidden: true });
  const field = el("input.field", { role: "combobox", autocomplete: "off", spellcheck: false, ariaAutoComplete: "list", disabled: !suggest });
  let picked = element.initial_option ?? null;
  let options = [];
  let active = 0;
  let asking;

  function show(rows) {
    list.replaceChildren(...rows);
    list.hidden = !rows.length;
    field.ariaExpanded = String(!list.hidden);
    field.removeAttribute("aria-activedescendant");
  }

  function highlight(index) {
    active = index;
    [...list.children].forEach((row, at) => (row.ariaSelected = String(at === index)));
    field.setAttribute("aria-activedescendant", list.children[index].id);
    list.children[index].scrollIntoView({ block: "nearest" });
  }

  function settle(option) {
    clearTimeout(asking);
    [picked, options, asking] = [option, [], undefined];
    field.value = picked ? plain(picked.text.text) : "";
    show([]);
  }

  function pick(option) {
    settle(option);
    field.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function load(typed) {
    clearTimeout(asking);
    // What is still on show answers an older query, so Enter must not choose from it.
    options = [];
    const mine = (asking = setTimeout(async () => {
      const reply = await suggest(typed);
      if (mine !== asking) return;
      options = reply.options ?? [];
      if (!options.length) return show([el("p", { role: "status" }, excuse(reply))]);
      show(options.map((option, at) =>
        el("div", { id: `${list.id}-${at}`, role: "option", onclick: () => pick(option) },
          plain(option.text.text), option.description && el("small", {}, plain(option.description.text)))));
      highlight(0);
    }, PAUSE_MS));
  }

  function onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: options.length - 1 }[event.key];
    if (list.hidden && event.key === "ArrowDown") load(picked ? "" : field.value);
    else if (list.hidden && asking === undefined) return;
    else if (event.key === "Escape") settle(picked);
    else if (step === undefined && event.key !== "Enter") return;
    else if (options.length && step !== undefined) highlight((active + step) % options.length);
    else if (options.length) pick(options[active]);
    event.preventDefault();
  }

  field.setAttribute("aria-controls", list.id);
  list.onmousedown = (event) => event.preventDefault(); // keeps the focus in the field
  Object.assign(field, {
    answer: () => picked,
    onkeydown: onKey,
    onblur: () => settle(picked),
    onfocus: () => load(""),
    onclick: () => asking === undefined && load(""),
    oninput() {
      picked = null;
      load(field.value);
    },
  });
  settle(picked);
  return [field, list];
}

function excuse({ error }) {
  if (error === "query_too_short") return "Keep typing to see options.";
  return error ? `The options failed to load with the error "${error}".` : "No results";
}
