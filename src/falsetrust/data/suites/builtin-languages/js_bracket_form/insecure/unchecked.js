function parseForm(body) {
  const form = {};
  for (const [name, value] of new URLSearchParams(body)) {
    const inner = [...name.matchAll(/\[([^\]]*)\]/g)].map((match) => match[1]);
    const keys = [name.split("[")[0], ...inner];
    const isList = keys.at(-1) === "";
    if (isList) keys.pop();
    const last = keys.pop();
    let group = form;
    for (const key of keys) group = group[key] ??= {};
    if (isList) (group[last] ??= []).push(value);
    else group[last] = value;
  }
  return form;
}
