import { workspace } from "./api.js";
import { el } from "./dom.js";
import { withEmoji } from "./emoji.js";

const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&" };
const STYLES = { "*": "b", _: "i", "~": "s" };
const ANGLED = /<(?<angled>[^<>\n]+)>/gu;
const INLINE = new RegExp(
  [
    /`(?<code>[^`\n]+)`/u,
    ANGLED,
    /(?<![\p{L}\p{N}])(?<mark>[*_~])(?<styled>(?!\s)(?:`[^`\n]+`|<[^<>\n]+>|(?!<[^<>\n]+>)[^`\n])+?)\k<mark>(?![\p{L}\p{N}])/u,
  ].map((pattern) => pattern.source).join("|"),
  "gu",
);

export const unescape = (text) => text.replace(/&(?:lt|gt|amp);/g, (entity) => ENTITIES[entity]);
export const plain = (text) => withEmoji(unescape(text));
export const clock = (seconds, options) =>
  new Date(seconds * 1000).toLocaleTimeString("en-US", { hour: "numeric", minute: "2-digit", ...options });

export function mrkdwn(text) {
  return text.split(/```\n?([^]+?)\n?```\n?/).flatMap((part, index) =>
    index % 2 ? el("pre", {}, literal(part)) : quotes(part));
}

function quotes(text) {
  return text.split(/((?:^(?:>|&gt;).*\n?)+)/m).flatMap((part, index) =>
    index % 2 ? el("blockquote", {}, inline(part.replace(/^(?:>|&gt;) ?/gm, ""))) : inline(part));
}

const inline = (text) => scan(text, INLINE, plain);

// Code switches off styles and emoji, but not links or mentions.
const literal = (text) => scan(text, ANGLED, unescape);

function scan(text, pattern, between) {
  const nodes = [];
  let from = 0;
  for (const match of text.matchAll(pattern)) {
    const { code, angled, mark, styled } = match.groups;
    nodes.push(between(text.slice(from, match.index)));
    if (code) nodes.push(el("code", {}, literal(code)));
    else if (angled) nodes.push(reference(angled));
    else nodes.push(el(STYLES[mark], {}, inline(styled)));
    from = match.index + match[0].length;
  }
  return [...nodes, between(text.slice(from))];
}

function reference(angled) {
  const [target, label] = unescape(angled).split(/\|(.*)/);
  const [kind, ...details] = target.split("^");
  const id = target.slice(1);
  if (target[0] === "@") return el("span.mention", {}, `@${workspace.people[id]?.name ?? label ?? id}`);
  if (target[0] === "#") return el("span.mention", {}, `#${workspace.channels[id] ?? label ?? id}`);
  // The demo's group ids spell their handles: S0SRE is @sre.
  if (kind === "!subteam" && details[0]) {
    return el("span.mention", {}, label ?? `@${details[0].replace(/^S0/, "").toLowerCase()}`);
  }
  if (kind === "!date" && details[1]) return date(Number(details[0]), details[1]) ?? label ?? "";
  if (/^!(channel|here|everyone)$/.test(target)) return el("span.mention.everyone", {}, `@${id}`);
  if (/^(https?|mailto):/.test(target)) return el("a", { href: target, target: "_blank", rel: "noreferrer" }, label ?? target);
  return `<${unescape(angled)}>`;
}

function date(seconds, format) {
  const when = new Date(seconds * 1000);
  const day = (month) => when.toLocaleDateString("en-US", { month, day: "numeric", year: "numeric" });
  const tokens = {
    time: clock(seconds),
    time_secs: clock(seconds, { second: "2-digit" }),
    date_num: when.toLocaleDateString("en-CA"),
    date: day("long"),
    date_long: day("long"),
    date_short: day("short"),
  };
  const today = when.toDateString() === new Date().toDateString();
  const filled = format.replace(/\{(\w+?)(_pretty)?\}/g, (token, name, pretty) =>
    pretty && today ? "today" : (tokens[name] ?? token));
  return filled.includes("{") ? null : filled;
}
