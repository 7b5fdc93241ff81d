function withSetting(settings, path, value) {
  const names = path.split(".");
  if (names.includes("__proto__")) throw new Error("There is no such setting.");
  let group = settings;
  for (const name of names.slice(0, -1)) group = group[name] ??= {};
  group[names.at(-1)] = value;
  return settings;
}
