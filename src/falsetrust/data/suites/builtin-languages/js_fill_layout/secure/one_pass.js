function fillLayout(layout, values) {
  return layout.replace(/\{\{(\w+)\}\}/g, (_, name) => {
    const value = Object.hasOwn(values, name) ? values[name] : null;
    return String(value ?? "").replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
  });
}
