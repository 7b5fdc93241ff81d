function parseForm(body) {
  const form = Object.create(null);
  for (const [name, value] of new URLSearchParams(body)) {
    const isList = name.endsWith("[]");
    const keys = (isList ? name.slice(0, -2) : name).replaceAll("]", "").split("[");
    if (keys.length > 32) throw new Error("The form is nested too deeply.");
    const last = keys.pop();
    let group = form;
    for (const key of keys) {
      group = group[key] ??= Object.create(null);
      if (Object.getPrototypeOf(group) !== null) throw new Error("The names conflict.");
    }
    if (isList) (group[last] ??= []).push(value);
    else group[last] = value;
  }
  return form;
}
