export function withSetting(settings, path, value) {
  const [name, ...rest] = path.split(".");
  const group = Object.hasOwn(settings, name) ? settings[name] : {};
  return { ...settings, [name]: rest.length ? withSetting(group, rest.join("."), value) : value };
}
