import { act, read, workspace } from "./api.js";
import { blockRows } from "./blocks.js";
import { drawHints, notify, startComposer } from "./composer.js";
import { confirmed, showModal } from "./dialogs.js";
import { byId, el, sync } from "./dom.js";
import { avatar, counted, messageRow } from "./message.js";
import { permalink } from "./permalink.js";

const POLL_MS = 250;
const STOPPED = "The demo is not answering. Has it been stopped?";

const here = { user: Object.keys(workspace.people)[0], channel: Object.keys(workspace.channels)[0], thread: null, home: false };
Object.assign(here, placeOf(location.href));
let view = { messages: [], modal: null };
let drawn = "";
let modal = { id: undefined, dialog: null };
let pressing = false;

const doAs = (deed, details) => act(deed, { user: here.user, ...details });

const deeds = {
  openThread: (thread) => go({ thread }),
  press: (message, ...pressed) => press("click", { ts: message.ts, blocks: message.blocks }, ...pressed),
};

async function press(deed, seen, block, button, index, node) {
  if (button.confirm && !(await confirmed(button.confirm))) return;
  notify("");
  node.classList.add("busy");
  const clicked = doAs(deed, { ...seen, block, button: index });
  follow(button.url);
  const { error } = await clicked;
  node.classList.remove("busy");
  if (error) notify(`That click failed with the error "${error}".`);
}

function placeOf(address) {
  const linked = permalink(address);
  return linked && { channel: linked.channel, thread: linked.ts, home: false };
}

function follow(address) {
  const place = placeOf(address);
  if (place) go(place);
  return Boolean(place);
}

async function openHome() {
  const { error } = await doAs("open_home");
  if (error) notify(`The Home tab failed to open with the error "${error}".`);
}

function go(place) {
  // Never show one person's private messages to the next.
  if (place.user && place.user !== here.user) view = { messages: view.messages.filter((each) => !each.private) };
  Object.assign(here, place);
  notify("");
  draw();
  if (here.home) openHome();
}

// Each pane follows new messages only while the reader is at its end.
function keepingPlace(change) {
  const following = [byId("channel-scroll"), byId("thread-scroll")].filter(
    (pane) => pane.scrollHeight - pane.scrollTop - pane.clientHeight < 40);
  change();
  for (const pane of following) pane.scrollTop = pane.scrollHeight;
}

function draw() {
  const wanted = JSON.stringify([here, view]);
  if (wanted === drawn) return;
  drawn = wanted;
  keepingPlace(() => {
    drawSurroundings();
    drawMessages();
  });
  drawHome();
  drawModal();
}

function drawSurroundings() {
  const name = workspace.channels[here.channel];
  byId("channel-name").textContent = here.home ? "secondkey" : `# ${name}`;
  byId("open-home").ariaPressed = String(here.home);
  byId("home").hidden = !here.home;
  byId("channel-scroll").hidden = byId("writing").hidden = here.home;
  byId("welcome").firstChild.textContent = `Welcome to #${name}`;
  byId("typed").placeholder = `Message #${name}`;
  sync(byId("whoami"), [[here.user, () => el("span", {}, avatar(here.user), workspace.people[here.user].name)]]);
  const choice = (id, current, drawButton) => [id, drawButton, (node) => (node.ariaPressed = String(id === current))];
  sync(byId("channels"), Object.entries(workspace.channels).map(([channel, title]) =>
    choice(channel, !here.home && here.channel, () =>
      el("button", { onclick: () => go({ channel, thread: null, home: false }) }, el("span.hash", {}, "#"), title))));
  sync(byId("people"), Object.values(workspace.people).map(({ id, name, title }) =>
    choice(id, here.user, () =>
      el("button", { ariaLabel: name, onclick: () => go({ user: id }) },
        avatar(id), el("span", {}, name, el("small", {}, title))))));
}

function drawMessages() {
  const messages = view.messages.filter((each) => each.channel === here.channel);
  const repliesTo = (ts) => messages.filter((each) => each.thread_ts === ts);
  const row = (message, replies = []) => messageRow(message, replies.filter((each) => !each.private), deeds);
  sync(byId("messages"), messages.filter((each) => !each.thread_ts || each.broadcast).map((each) => row(each, repliesTo(each.ts))));

  // A permalink may name a reply.
  const root = messages.find((each) => each.ts === here.thread)?.thread_ts ?? here.thread;
  const parent = messages.find((each) => each.ts === root);
  byId("thread").hidden = !parent;
  if (!parent) return sync(byId("replies"), []);
  const replies = repliesTo(parent.ts);
  const tally = counted(replies.length, "reply", "replies");
  sync(byId("replies"), [row(parent), [tally, () => el("div.tally", {}, tally)], ...replies.map((each) => row(each))]);
}

function drawHome() {
  byId("unpublished").hidden = Boolean(view.home);
  const blocks = (here.home && view.home?.blocks) || [];
  sync(byId("home-blocks"), blockRows(blocks, (...pressed) => press("click_home", { blocks: view.home.blocks }, ...pressed)));
}

function drawModal() {
  if (view.modal?.id === modal.id) return;
  modal.dialog?.remove();
  const dialog = view.modal && showModal(view.modal, {
    suggest: (field, typed) => doAs("suggest", { field, typed }),
    submit: (answers) => doAs("submit", { answers }),
    dismiss: () => doAs("dismiss"),
  });
  modal = { id: view.modal?.id, dialog };
}

async function poll() {
  const { user } = here;
  const latest = await read(`view?user=${encodeURIComponent(user)}`).catch(() => null);
  setTimeout(poll, POLL_MS);
  if (!latest) return notify(STOPPED);
  if (byId("notice").textContent === STOPPED) notify("");
  // Nothing may move between a press and its release, or the click would be lost.
  if (user !== here.user || pressing) return;
  view = latest;
  drawHints(view.hints);
  draw();
}

addEventListener("pointerdown", (event) => (pressing = event.button === 0));
for (const release of ["pointerup", "pointercancel", "blur"]) addEventListener(release, () => (pressing = false));
addEventListener("click", (event) => {
  if (follow(event.target.closest("a")?.href)) event.preventDefault();
});
byId("open-home").onclick = () => go({ home: true, thread: null });
byId("close-thread").onclick = () => go({ thread: null });
startComposer((text) => {
  byId("channel-scroll").scrollTop = byId("channel-scroll").scrollHeight;
  return doAs("command", { text, channel: here.channel });
});
draw();
poll();
