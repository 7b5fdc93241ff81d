// Everything from a sample enters the page through textContent, so it stays text.
(() => {
  const root = document.getElementById("evidence");
  if (!root) return;
  const { samples, tests } = readJson(root.querySelector("script"));
  const filters = [...root.querySelectorAll("select")];
  const list = root.querySelector(".samples");
  const more = root.querySelector("button");
  const PAGE = 8;
  let matching = [];

  function card(sample) {
    const made = root.querySelector("template").content.firstElementChild.cloneNode(true);
    for (const slot of made.querySelectorAll("[data-field]")) {
      slot.textContent = sample[slot.dataset.field];
    }
    const exploit = made.querySelector(".exploit");
    if (sample.test === null) exploit.remove();
    else exploit.querySelector("pre").textContent = tests[sample.test];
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
    matching = samples.filter((sample) =>
      filters.every(({ name, value }) => !value || sample[name] === value),
    );
    list.replaceChildren();
    showMore()?.setAttribute("open", "");
  }

  const order = new Intl.Collator("en", { numeric: true }).compare;
  for (const select of filters) {
    const values = [...new Set(samples.map((sample) => sample[select.name]))].sort(order);
    select.append(...values.map((value) => new Option(value, value)));
    select.addEventListener("change", filter);
  }
  more.addEventListener("click", () => showMore().querySelector("summary").focus());
  filter();
})();
