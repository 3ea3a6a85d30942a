import { act, read, workspace } from "./api.js";
import { notify, startComposer } from "./composer.js";
import { confirmed, showModal } from "./dialogs.js";
import { byId, el, sync } from "./dom.js";
import { avatar, counted, messageRow } from "./message.js";

const POLL_MS = 250;
const STOPPED = "The demo is not answering. Has it been stopped?";

const here = { user: Object.keys(workspace.people)[0], channel: Object.keys(workspace.channels)[0], thread: null };
let view = { messages: [], modal: null };
let drawn = "";
let modal = { id: undefined, dialog: null };
let pressing = false;

const doAs = (deed, details) => act(deed, { user: here.user, ...details });

const deeds = {
  openThread: (thread) => go({ thread }),
  async press(message, block, button, index, node) {
    if (button.confirm && !(await confirmed(button.confirm))) return;
    notify("");
    node.classList.add("busy");
    const { error } = await doAs("click", { ts: message.ts, blocks: message.blocks, block, button: index });
    node.classList.remove("busy");
    if (error) notify(`That click failed with the error "${error}".`);
  },
};

function go(place) {
  // Never show one person's private messages to the next.
  if (place.user && place.user !== here.user) view = { messages: view.messages.filter((each) => !each.private) };
  Object.assign(here, place);
  notify("");
  draw();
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
  drawModal();
}

function drawSurroundings() {
  const name = workspace.channels[here.channel];
  byId("channel-name").textContent = `# ${name}`;
  byId("welcome").firstChild.textContent = `Welcome to #${name}`;
  byId("typed").placeholder = `Message #${name}`;
  sync(byId("whoami"), [[here.user, () => el("span", {}, avatar(here.user), workspace.people[here.user].name)]]);
  const choice = (id, current, drawButton) => [id, drawButton, (node) => (node.ariaPressed = String(id === current))];
  sync(byId("channels"), Object.entries(workspace.channels).map(([channel, title]) =>
    choice(channel, here.channel, () =>
      el("button", { onclick: () => go({ channel, thread: null }) }, el("span.hash", {}, "#"), title))));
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

  const parent = messages.find((each) => each.ts === here.thread);
  byId("thread").hidden = !parent;
  if (!parent) return sync(byId("replies"), []);
  const replies = repliesTo(parent.ts);
  const tally = counted(replies.length, "reply", "replies");
  sync(byId("replies"), [row(parent), [tally, () => el("div.tally", {}, tally)], ...replies.map((each) => row(each))]);
}

function drawModal() {
  if (view.modal?.id === modal.id) return;
  modal.dialog?.remove();
  const dialog = view.modal && showModal(view.modal, (texts) => doAs("submit", { texts }), () => doAs("dismiss"));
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
  draw();
}

addEventListener("pointerdown", (event) => (pressing = event.button === 0));
for (const release of ["pointerup", "pointercancel", "blur"]) addEventListener(release, () => (pressing = false));
byId("close-thread").onclick = () => go({ thread: null });
startComposer((text) => {
  byId("channel-scroll").scrollTop = byId("channel-scroll").scrollHeight;
  return doAs("command", { text, channel: here.channel });
});
draw();
poll();
