import { drawBlock, words } from "./blocks.js";
import { el } from "./dom.js";
import { plain } from "./mrkdwn.js";

function open(title, body, buttons = [], onsubmit = null) {
  const dismiss = () => dialog.close();
  const dialog = el("dialog", { role: "dialog", ariaLabel: title },
    el("form", { method: "dialog", onsubmit },
      el("div.body", {}, body),
      el("header", {}, el("h2", {}, title), el("button.close", { type: "button", ariaLabel: "Close dialog", onclick: dismiss }, "×")),
      buttons.length && el("footer", {},
        el("button.button.quiet", { type: "button", onclick: dismiss }, buttons[0]), buttons[1])));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export async function showFile(file, path) {
  const content = await (await fetch(path)).text();
  open(file.title, el("pre", {}, content)).classList.add("wide");
}

export function confirmed({ title, text, confirm, deny, style = "primary" }) {
  const yes = el(`button.button.${style}`, { value: "yes" }, plain(confirm.text));
  const dialog = open(plain(title.text), words(text), [plain(deny.text), yes]);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

export function showModal(view, { suggest, submit, dismiss }) {
  const complaint = el("p.complaint", { role: "alert" });
  const send = view.submit && el("button.button.primary", {}, plain(view.submit.text));
  const inputs = view.blocks.filter((block) => block.type === "input");
  const body = [...view.blocks.map((block) => drawBlock(block, null, (typed) => suggest(inputs.indexOf(block), typed))), complaint];
  const dialog = open(plain(view.title.text), body, [plain(view.close?.text ?? "Cancel"), send], async (event) => {
    event.preventDefault();
    send.disabled = true;
    const { error, errors } = await submit([...dialog.querySelectorAll(".field")].map((field) => field.answer()));
    send.disabled = false;
    complaint.textContent = errors ? Object.values(errors).join(" ") : error && "We had some trouble connecting. Try again?";
  });
  for (const edit of ["input", "change"]) dialog.addEventListener(edit, () => (complaint.textContent = ""));
  // The page removes a modal that the app has finished with, so only a person ever closes one.
  dialog.addEventListener("close", dismiss);
  return dialog;
}
