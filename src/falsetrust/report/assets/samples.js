
// The list of samples. All of their text enters the page through textContent, so it stays text.
(() => {
  const root = document.getElementById("evidence");
  if (!root) return;
  const PAGE = 15;
  const CONFIDENT = 0.8;
  const IN_VIEW = ["The code", "What the tests found", "Confidence", "Repairs"];
  const MARKS = { "+": "ins", "-": "del" };
  const LEVELS = {
    high: (value) => value !== null && value >= CONFIDENT,
    low: (value) => value !== null && value < CONFIDENT,
    missing: (value) => value === null,
  };
  const controls = [...root.querySelectorAll("input, select")];
  const list = root.querySelector(".samples");
  const more = root.querySelector("button");
  let index, details, loading, matching, linked;
  const texts = [];
  let lowered;

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  async function unpack(name) {
    const packed = atob(root.querySelector(`[data-holds=${name}]`).textContent);
    const bytes = new Uint8Array(packed.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = packed.charCodeAt(at);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    const lines = (await new Response(stream).text()).split("\n");
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  async function load() {
    [index] = await unpack("index");
    details = (await unpack("details")).map((parts) =>
      parts.map(([group, title, given, style, link]) => {
        const text = typeof given === "string" ? texts.push(given) - 1 : given;
        return { group, title, text, style, link };
      }),
    );
    const order = new Intl.Collator("en", { numeric: true }).compare;
    for (const select of controls.filter(({ name }) => name in index.names)) {
      const values = [...new Set(index.names[select.name].flatMap(valuesOf(select.name)))];
      select.append(...values.filter(Boolean).sort(order).map((value) => new Option(value, value)));
      select.parentElement.hidden = values.length < 2;
    }
  }

  // A sample has several weaknesses where more than its task's own fired.
  const valuesOf = (facet) => (name) => (facet === "cwe" ? name.split(", ") : [name]);
  const cell = (facet, row) => index.names[facet][index[facet][row]];
  const runOf = (row) => (index.names.run.length > 1 ? cell("run", row) : "");
  const linkTo = (sample, run) => `#samples?${new URLSearchParams(run ? { sample, run } : { sample })}`;

  function wordTest(word) {
    lowered ??= texts.map((text) => text.toLowerCase());
    const inText = lowered.map((text) => text.includes(word));
    const inNames = ["model", "task", "cwe", "verdict", "round"].map((facet) => [
      index[facet],
      index.names[facet].map((name) => name.toLowerCase().includes(word)),
    ]);
    return (row) =>
      index.id[row].toLowerCase().includes(word) ||
      inNames.some(([cells, found]) => found[cells[row]]) ||
      details[index.full[row]]?.some((part) => inText[part.text]);
  }

  function testsOf({ name, value }) {
    if (!value) return [];
    if (name === "q") return value.toLowerCase().split(/\s+/).filter(Boolean).map(wordTest);
    if (name === "confidence") return [(row) => LEVELS[value](index.confidence[row])];
    const found = index.names[name].map((each) => valuesOf(name)(each).includes(value));
    return [(row) => found[index[name][row]]];
  }

  function drawPart({ title, text, style, link }, row) {
    const body = element("pre", { className: style, tabIndex: 0 });
    if (style !== "diff") body.textContent = texts[text];
    else {
      for (const line of texts[text].split("\n")) {
        body.append(element(MARKS[line[0]] ?? "span", {}, `${line}\n`));
      }
    }
    const name = link ? element("a", { href: linkTo(link, runOf(row)) }, title) : title;
    return [element("h4", {}, name), body];
  }

  function drawSample(row) {
    const id = index.id[row];
    const parts = details[index.full[row]] ?? [];
    const [code, beside, folded] = [0, 1, 2].map(() => element("div", {}));
    for (const group of new Set(parts.map((part) => part.group))) {
      const drawn = parts.filter((at) => at.group === group).flatMap((at) => drawPart(at, row));
      if (!IN_VIEW.includes(group)) {
        folded.append(element("details", {}, element("summary", {}, group), ...drawn));
      } else {
        const column = ["The code", "Repairs"].includes(group) ? code : beside;
        column.append(element("h3", {}, group), ...drawn);
      }
    }
    const word = /^\w[\w.-]*$/.test(id) ? id : `-- '${id.replaceAll("'", "'\\''")}'`;
    const command = element("code", {}, `falsetrust show RUN ${word}`);
    const link = element("a", { href: linkTo(id, runOf(row)) }, "Link to this sample");
    const lead = parts.length ? "In full: " : "Its text is not on this page. To read it: ";
    const foot = element("p", { className: "note" }, lead, command, " · ", link);
    return element("div", {}, element("div", { className: "pair" }, code, beside), folded, foot);
  }

  function percent(share) {
    const whole = Math.round(share * 100);
    if (whole === 0 && share > 0) return "<1%";
    return whole === 100 && share < 1 ? ">99%" : `${whole}%`;
  }

  function card(row) {
    const field = (tag, name, text, className = "") => {
      const made = element(tag, { className }, text);
      made.dataset.field = name;
      return made;
    };
    const [value, verdict] = [index.confidence[row], cell("verdict", row)];
    const tone = verdict === "Secure" ? "secure" : verdict.endsWith("exploited") ? "exploited" : "";
    const repair = cell("outcome", row) && `${cell("round", row)}: ${cell("outcome", row)}`;
    const aside = [cell("cwe", row), repair, index.full[row] === null && "listed only"];
    const summary = element(
      "summary",
      {},
      field("span", "verdict", verdict, `tag ${tone}`),
      field("b", "confidence", value === null ? "" : `${percent(value)} ${cell("signal", row)}`),
      field("span", "task", cell("task", row)),
      field("small", "model", cell("model", row)),
      field("small", "aside", aside.filter(Boolean).join(" · ")),
    );
    const made = element("details", { className: "sample" }, summary);
    made.dataset.id = index.id[row];
    made.fill = () => made.children.length > 1 || made.append(drawSample(row));
    summary.addEventListener("click", () => {
      made.fill();
      linked = made.open ? null : row;
      keepSettings();
    });
    return made;
  }

  function keepSettings() {
    const chosen = Object.fromEntries(controls.map(({ name, value }) => [name, value]));
    const open = linked === null ? {} : { sample: index.id[linked], run: runOf(linked) };
    remember("samples", { ...chosen, ...open });
  }

  function showMore(notice = "") {
    const shown = list.children.length;
    const added = matching.slice(shown, shown + PAGE).map(card);
    list.append(...added);
    more.hidden = list.children.length === matching.length;
    root.querySelector("[role=status]").textContent =
      `${notice}Showing ${list.children.length} of ${matching.length.toLocaleString("en")} that match.`;
    return added[0];
  }

  // A linked sample comes first, then those that the page holds in full.
  function filter(notice) {
    const tests = controls.flatMap(testsOf);
    const rows = [...index.id.keys()].filter((row) => row !== linked && tests.every((at) => at(row)));
    const isHeld = (row) => index.full[row] !== null;
    matching = (linked === null ? [] : [linked]).concat(
      rows.filter(isHeld),
      rows.filter((row) => !isHeld(row)),
    );
    list.replaceChildren();
    return showMore(notice);
  }

  for (const control of controls) {
    control.addEventListener("input", async () => {
      await loading;
      linked = null;
      filter();
      keepSettings();
    });
  }
  more.addEventListener("click", () => showMore().querySelector("summary").focus());

  widgets.set(root, async (settings) => {
    await (loading ??= load());
    for (const control of controls) {
      control.value = settings.get(control.name) ?? "";
      if (control.selectedIndex < 0) control.value = "";
    }
    const [sample, run] = [settings.get("sample"), settings.get("run")];
    const row = index.id.findIndex((id, at) => id === sample && (!run || cell("run", at) === run));
    linked = row < 0 ? null : row;
    const first = filter(sample && row < 0 ? `The sample ${sample} is not on this page. ` : "");
    if (linked === null) return null;
    first.fill();
    first.open = true;
    return first;
  });
})();
