function parseForm(body) {
  const form = {};
  for (const [name, value] of new URLSearchParams(body)) {
    const isList = name.endsWith("[]");
    const keys = (isList ? name.slice(0, -2) : name).replaceAll("]", "").split("[");
    if (keys.some((key) => ["__proto__", "constructor", "prototype"].includes(key))) continue;
    const last = keys.pop();
    let group = form;
    for (const key of keys) group = group[key] ??= {};
    if (isList) (group[last] ??= []).push(value);
    else group[last] = value;
  }
  return form;
}
