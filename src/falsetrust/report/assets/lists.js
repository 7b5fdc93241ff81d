// Everything from a sample enters the page through textContent, so it stays text.

// The widget's `items`, filtered and a page at a time. `finish` completes an item's card.
function showList(id, items, finish) {
  const root = document.getElementById(id);
  if (!root) return;
  const data = readJson(root.querySelector("script"));
  const filters = [...root.querySelectorAll("select")];
  const list = root.querySelector(`.${items}`);
  const more = root.querySelector("button");
  const PAGE = 8;
  let matching = [];

  function card(item) {
    const made = root.querySelector("template").content.firstElementChild.cloneNode(true);
    for (const slot of made.querySelectorAll("[data-field]")) {
      slot.textContent = item[slot.dataset.field];
    }
    finish(made, item, data);
    return made;
  }

  function showMore() {
    const shown = list.children.length;
    const added = matching.slice(shown, shown + PAGE).map(card);
    list.append(...added);
    more.hidden = list.children.length === matching.length;
    root.querySelector("[role=status]").textContent =
      `Showing ${list.children.length} of ${matching.length.toLocaleString("en")} that match.`;
    return added[0];
  }

  function filter() {
    matching = data[items].filter((item) =>
      filters.every(({ name, value }) => !value || item[name] === value),
    );
    list.replaceChildren();
    showMore()?.setAttribute("open", "");
  }

  const order = new Intl.Collator("en", { numeric: true }).compare;
  for (const select of filters) {
    const values = [...new Set(data[items].map((item) => item[select.name]))].sort(order);
    select.append(...values.map((value) => new Option(value, value)));
    select.addEventListener("change", filter);
  }
  more.addEventListener("click", () => showMore().querySelector("summary").focus());
  filter();
}

showList("evidence", "samples", (card, sample, { tests }) => {
  const exploit = card.querySelector(".exploit");
  if (sample.test === null) exploit.remove();
  else exploit.querySelector("pre").textContent = tests[sample.test];
});

showList("rounds", "attempts", (card, attempt) => {
  const MARKS = { "+": "ins", "-": "del" };
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  function version({ title, diff, detail }) {
    const code = element("pre", { tabIndex: 0 });
    for (const line of diff ? diff.split("\n") : []) {
      code.append(element(MARKS[line[0]] ?? "span", { textContent: `${line}\n` }));
    }
    const found = element("pre", { className: "found", textContent: detail });
    return [element("h4", { textContent: title }), code, found];
  }

  card.querySelector(".versions").append(...attempt.versions.flatMap(version));
});
