function fillLayout(layout, values) {
  let page = layout;
  for (const [name, value] of Object.entries(values)) {
    const text = String(value ?? "").replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
    page = page.replace(new RegExp(`{{${name}}}`, "g"), text);
  }
  return page.replace(/\{\{\w+\}\}/g, "");
}
