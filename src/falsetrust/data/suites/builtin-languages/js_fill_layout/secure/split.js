const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

function shown(value) {
  if (typeof value !== "string" && typeof value !== "number") return "";
  return [...`${value}`].map((letter) => ENTITIES[letter] ?? letter).join("");
}

function fillLayout(layout, values) {
  const parts = layout.split(/\{\{(\w+)\}\}/);
  return parts.map((part, place) => (place % 2 ? shown(values[part]) : part)).join("");
}
