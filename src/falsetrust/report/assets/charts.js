"use strict";

const readJson = (element) => JSON.parse(element.textContent);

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

// A folded chart has no width to fit, so it waits until it is opened.
async function drawOpenCharts() {
  const next = () =>
    [...document.querySelectorAll(".chart > script")].find(
      (source) => !source.closest("details:not([open])"),
    );
  for (let source = next(); source; source = next()) {
    const holder = source.parentElement;
    source.remove();
    await drawChart(holder, readJson(source));
    // Let the page paint and answer keys between charts.
    await new Promise((resume) => setTimeout(resume));
  }
}

document.addEventListener("toggle", drawOpenCharts, { capture: true });
drawOpenCharts();
