function plain(value) {
  if (!(value instanceof Map)) return value;
  return Object.fromEntries([...value].map(([key, inner]) => [key, plain(inner)]));
}

function parseForm(body) {
  const form = new Map();
  for (const [name, value] of new URLSearchParams(body)) {
    if (name.length > 500) throw new Error("The name is too long.");
    const keys = name.split("[").map((key) => key.replace(/\]$/, ""));
    const isList = keys.length > 1 && keys.at(-1) === "";
    if (isList) keys.pop();
    const last = keys.pop();
    let group = form;
    for (const key of keys) {
      if (!(group.get(key) instanceof Map)) group.set(key, new Map());
      group = group.get(key);
    }
    if (!isList) group.set(last, value);
    else if (Array.isArray(group.get(last))) group.get(last).push(value);
    else group.set(last, [value]);
  }
  return plain(form);
}
