"use strict";
// Views, charts and the address, which is #PLACE?SETTINGS. A place is a view or a section.

const readJson = (element) => JSON.parse(element.textContent);
const isShown = (element) => !element.closest("[hidden], details:not([open])");
const pause = () => new Promise((resume) => setTimeout(resume));

function address() {
  const [place, ...query] = location.hash.slice(1).split("?");
  return { place, settings: new URLSearchParams(query.join("?")) };
}

// Without a new entry in the history, and without leaving the view of everything.
function remember(place, settings) {
  const given = new URLSearchParams(Object.entries(settings).filter(([, value]) => value));
  const kept = address().place === "everything" ? "everything" : place;
  history.replaceState(history.state, "", `#${kept}${String(given) && "?"}${given}`);
}

function drawChart(holder, spec) {
  const fitted = { ...spec, width: "container", autosize: { type: "fit-x", contains: "padding" } };
  return vegaEmbed(holder, fitted, {
    mode: "vega-lite",
    renderer: "svg",
    actions: false,
    config: readJson(document.getElementById("theme")),
    // Interpret expressions: the page's policy forbids eval.
    ast: true,
  });
}

// A hidden chart has no width to fit, so it waits until it is shown.
async function drawShownCharts() {
  const next = () => [...document.querySelectorAll(".chart > script")].find(isShown);
  for (let source = next(); source; source = next()) {
    const holder = source.parentElement;
    source.remove();
    await drawChart(holder, readJson(source));
    // Let the page paint and answer keys between charts.
    await pause();
  }
}

// What a widget does when it comes into view. It may return an element to scroll to.
const widgets = new Map();
const folds = [...document.querySelectorAll("details")];
let visits = 0;
let arrived = false;

async function visit() {
  const visiting = ++visits;
  const { place, settings } = address();
  let { top, opened = [] } = history.state ?? {};
  const views = [...document.querySelectorAll(".view")];
  const target = place ? document.getElementById(place) : null;
  const current = place === "everything" ? null : (target?.closest(".view") ?? views[0]);
  for (const view of views) view.hidden = current !== null && view !== current;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${current?.id ?? place}` ? "page" : null;
  }
  for (const number of opened) if (folds[number]) folds[number].open = true;

  arrived = false;
  document.body.ariaBusy = "true";
  let sought = target === current ? null : target;
  const go = () => (top === undefined && sought ? sought.scrollIntoView() : scrollTo(0, top ?? 0));
  go();
  // Charts move what lies below them, so go again after them, unless the reader has moved on.
  const reader = new AbortController();
  for (const kind of ["wheel", "keydown", "pointerdown"]) {
    addEventListener(kind, () => reader.abort(), { signal: reader.signal });
  }
  for (const [root, show] of widgets) {
    const own = isShown(root) && (await show(settings));
    if (own) [sought, top] = [own, undefined];
  }
  await drawShownCharts();
  if (visiting !== visits) return;
  if (!reader.signal.aborted) go();
  reader.abort();
  // A chart that was hidden while the window changed has lost its width.
  dispatchEvent(new Event("resize"));
  arrived = true;
  document.body.ariaBusy = null;
}

function keepPlace() {
  const opened = folds.flatMap((fold, number) => (fold.open ? [number] : []));
  if (arrived) history.replaceState({ top: scrollY, opened }, "");
}

let resting;
function keepPlaceSoon() {
  clearTimeout(resting);
  resting = setTimeout(keepPlace, 100);
}

history.scrollRestoration = "manual";
addEventListener("DOMContentLoaded", visit);
addEventListener("hashchange", visit);
addEventListener("scroll", keepPlaceSoon);
document.addEventListener("toggle", keepPlaceSoon, { capture: true });
document.addEventListener("toggle", drawShownCharts, { capture: true });
