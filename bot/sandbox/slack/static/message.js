import { workspace } from "./api.js";
import { blockRows } from "./blocks.js";
import { showFile } from "./dialogs.js";
import { el, sync } from "./dom.js";
import { clock } from "./mrkdwn.js";

export function avatar(user) {
  const person = workspace.people[user];
  if (!person) return el("span.avatar.app", { ariaHidden: "true" });
  const shade = Object.keys(workspace.people).indexOf(user) % 4;
  const node = el(`span.avatar.shade${shade}`, { ariaHidden: "true" });
  node.dataset.initial = person.name[0];
  return node;
}

export const counted = (count, one, many) => `${count} ${count === 1 ? one : many}`;

// A row for `sync`.
export function messageRow(message, replies, deeds) {
  const refresh = (article) => {
    article.message = message;
    sync(article.querySelector(".blocks"), [
      ...blockRows(shownBlocks(message), (...pressed) => deeds.press(article.message, ...pressed)),
      ...message.files.map((file, index) => [`file ${index}`, () => attachment(file, `/page/file/${message.ts}/${index}`)]),
      ...(replies.length ? [["replies", () => threadLink(message, deeds), (link) => count(link, replies)]] : []),
    ]);
  };
  return [message.ts, () => frame(message), refresh];
}

function shownBlocks({ blocks, text, user }) {
  if (blocks.length || !text) return blocks;
  return [{ type: "section", text: user === workspace.bot ? { type: "mrkdwn", text } : { text, emoji: false } }];
}

function frame({ user, ts, private: onlyYou }) {
  const fromApp = user === workspace.bot;
  return el(onlyYou && fromApp ? "article.private" : "article", {},
    onlyYou && fromApp && el("div.only-you", {}, "Only visible to you"),
    avatar(user),
    el("div.said", {},
      el("div.byline", {},
        el("b", {}, fromApp ? "secondkey" : workspace.people[user].name),
        fromApp && el("span.badge", {}, "APP"),
        el("time", {}, clock(Number(ts)))),
      el("div.blocks", {})));
}

function attachment(file, path) {
  return el("button.file", { onclick: () => showFile(file, path) },
    el("span.icon", { ariaHidden: "true" }),
    el("span", {}, el("b", {}, file.title), el("small", {}, `${file.name} · ${counted(file.lines, "line", "lines")}`)));
}

function threadLink(message, deeds) {
  return el("button.thread-link", { onclick: () => deeds.openThread(message.ts) },
    avatar(workspace.bot), el("b", {}), el("small", { ariaHidden: "true" }));
}

function count(link, replies) {
  link.querySelector("b").textContent = counted(replies.length, "reply", "replies");
  link.querySelector("small").textContent = `Last reply today at ${clock(Number(replies.at(-1).ts))}`;
}
