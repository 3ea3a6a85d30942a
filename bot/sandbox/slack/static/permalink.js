import { workspace } from "./api.js";

// The message that `<url>archives/<channel>/p<ts without the dot>` names, or null for any other address.
export function permalink(address) {
  const base = [workspace.url, `${location.origin}/`].find((each) => address?.startsWith(each));
  const found = base && address.slice(base.length).match(/^archives\/(\w+)\/p(\d+)(\d{6})(?:[?#]|$)/);
  return found && Object.hasOwn(workspace.channels, found[1]) ? { channel: found[1], ts: `${found[2]}.${found[3]}` } : null;
}
