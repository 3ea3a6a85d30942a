export const read = async (path) => (await fetch(`/page/${path}`)).json();

export const workspace = await read("workspace");

export async function act(deed, details) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(details) };
  try {
    return await (await fetch(`/page/${deed}`, request)).json();
  } catch {
    return { error: "stand_in_unreachable" };
  }
}
