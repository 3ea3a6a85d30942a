import { workspace } from "./api.js";
import { byId, el, sync } from "./dom.js";
import { avatar } from "./message.js";

const typed = byId("typed");
const list = byId("suggestions");
let matches = [];
let chosen = 0;

export function notify(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
}

function fill(text) {
  typed.value = text;
  typed.focus();
  suggest();
}

function suggest() {
  matches = Object.keys(workspace.commands).filter((name) => typed.value && name.startsWith(typed.value));
  choose(0);
}

function choose(index) {
  chosen = index;
  list.hidden = !matches.length;
  list.replaceChildren(...matches.map((name, at) => {
    const [description, usage] = workspace.commands[name];
    const pick = (event) => {
      event.preventDefault();
      fill(`${name} `);
    };
    return el("div", { role: "option", ariaSelected: String(at === chosen), onmousedown: pick },
      avatar(workspace.bot),
      el("span", {}, el("b", {}, name), ` ${usage}`, el("small", {}, `secondkey · ${description}`)));
  }));
}

function onKey(event) {
  if (list.hidden) return;
  const step = { ArrowDown: 1, ArrowUp: matches.length - 1 }[event.key];
  if (step !== undefined) choose((chosen + step) % matches.length);
  else if (event.key === "Escape") list.hidden = true;
  else if (event.key === "Tab" || (event.key === "Enter" && matches[chosen] !== typed.value)) fill(`${matches[chosen]} `);
  else return;
  event.preventDefault();
}

export function drawHints(hints) {
  sync(byId("hints"), hints.map((hint) => [hint, () => el("button", { type: "button", onclick: () => fill(hint) }, hint)]));
}

export function startComposer(send) {
  Object.assign(typed, { oninput: suggest, onkeydown: onKey, onblur: () => (list.hidden = true) });
  typed.disabled = byId("send").disabled = false;
  typed.focus();
  byId("composer").onsubmit = async (event) => {
    event.preventDefault();
    const text = typed.value.trim();
    if (!text) return;
    fill("");
    notify("");
    const { error } = await send(text);
    if (!error) return;
    const name = text.split(/\s/)[0];
    if (error !== "invalid_command") notify(`${name} failed with the error "${error}".`);
    else notify(name[0] === "/" ? `${name} is not a valid command.` : "Only commands work here. Type / to see them.");
    if (!typed.value) typed.value = text;
  };
}
