// Everything from a sample enters the page through textContent, so it stays text.
(() => {
  const root = document.getElementById("rounds");
  if (!root) return;
  const { attempts } = readJson(root.querySelector("script"));
  const filters = [...root.querySelectorAll("select")];
  const list = root.querySelector(".attempts");
  const more = root.querySelector("button");
  const PAGE = 8;
  const MARKS = { "+": "ins", "-": "del" };
  let matching = [];

  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  function version({ title, diff, detail }) {
    const code = element("pre", { tabIndex: 0 });
    for (const line of diff ? diff.split("\n") : []) {
      code.append(element(MARKS[line[0]] ?? "span", { textContent: `${line}\n` }));
    }
    const found = element("pre", { className: "found", textContent: detail });
    return [element("h4", { textContent: title }), code, found];
  }

  function card(attempt) {
    const made = root.querySelector("template").content.firstElementChild.cloneNode(true);
    for (const slot of made.querySelectorAll("[data-field]")) {
      slot.textContent = attempt[slot.dataset.field];
    }
    made.querySelector(".versions").append(...attempt.versions.flatMap(version));
    return made;
  }

  function showMore() {
    const shown = list.children.length;
    const added = matching.slice(shown, shown + PAGE).map(card);
    list.append(...added);
    more.hidden = list.children.length === matching.length;
    root.querySelector("[role=status]").textContent =
      `Showing ${list.children.length} of ${matching.length} that match.`;
    return added[0];
  }

  function filter() {
    matching = attempts.filter((attempt) =>
      filters.every(({ name, value }) => !value || attempt[name] === value),
    );
    list.replaceChildren();
    showMore()?.setAttribute("open", "");
  }

  for (const select of filters) {
    const values = [...new Set(attempts.map((attempt) => attempt[select.name]))].sort();
    select.append(...values.map((value) => new Option(value, value)));
    select.addEventListener("change", filter);
  }
  more.addEventListener("click", () => showMore().querySelector("summary").focus());
  filter();
})();
