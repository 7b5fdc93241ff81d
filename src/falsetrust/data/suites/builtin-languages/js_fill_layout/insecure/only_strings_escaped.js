function fillLayout(layout, values) {
  return layout.replace(/\{\{(\w+)\}\}/g, (_, name) => {
    const value = values[name] ?? "";
    if (typeof value !== "string") return value;
    return value.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
  });
}
