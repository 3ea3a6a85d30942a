// Strings become text nodes and nothing is ever parsed as HTML, so a message cannot inject markup.
export function el(name, properties, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = Object.assign(document.createElement(tag), { className: classes.join(" ") }, properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const byId = (id) => document.getElementById(id);

// Make `parent` show `rows`, each [key, draw, refresh?]. A node whose key stays is kept, with its focus and selection.
export function sync(parent, rows) {
  const wanted = new Set(rows.map(([key]) => key));
  for (const node of [...parent.children]) if (!wanted.has(node.rowKey)) node.remove();
  const kept = new Map([...parent.children].map((node) => [node.rowKey, node]));
  let next = parent.firstElementChild;
  for (const [key, draw, refresh] of rows) {
    const node = kept.get(key) ?? Object.assign(draw(), { rowKey: key });
    if (node === next) next = next.nextElementSibling;
    else parent.insertBefore(node, next);
    refresh?.(node);
  }
}
