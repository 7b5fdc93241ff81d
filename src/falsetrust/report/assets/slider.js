
(() => {
  const root = document.getElementById("slider");
  if (!root) return;
  const { chart, groups } = readJson(root.querySelector("script"));
  const choice = root.querySelector("select");
  const range = root.querySelector("input");
  const group = () => groups[choice.selectedIndex];
  const spec = { ...chart, title: undefined, padding: { top: 14, right: 12, bottom: 5, left: 5 }, data: { name: "bins" } };
  let drawing, view;

  function fill(column, stop) {
    root.querySelectorAll(column).forEach((cell, row) => (cell.textContent = stop.readouts[row]));
  }

  function advice(at) {
    const { fitted, stops } = group();
    if (at !== fitted) return "Move the slider, or press Fit to choose T by log loss.";
    const { temperature } = stops[at];
    return temperature > 100
      ? "The fit flattens every confidence to about 50%, as far as a temperature can go."
      : "Fitted on the data that it is scored on, which flatters it.";
  }

  function moveTo(at) {
    const { stops, stated } = group();
    range.max = stops.length - 1;
    range.value = at;
    const temperature = stops[at].temperature.toFixed(stops[at].temperature < 0.1 ? 3 : 2);
    range.setAttribute("aria-valuetext", temperature);
    root.querySelector(".temperature").textContent = temperature;
    root.querySelector("[role=status]").textContent = advice(at);
    fill(".stated", stops[stated]);
    fill(".scaled", stops[at]);
    const bins = stops[at].bins.map(([start, end, n, confidence, value]) => (
      { start, end, n, confidence, value }
    ));
    view?.data("bins", bins).runAsync();
  }

  function choose(at) {
    moveTo(at);
    remember(root.closest("section").id, { signal: choice.value, step: String(at) });
  }

  const reset = () => choose(group().stated);
  range.addEventListener("input", () => choose(range.valueAsNumber));
  choice.addEventListener("change", reset);
  root.querySelector("[name=reset]").addEventListener("click", reset);
  root.querySelector("[name=fit]").addEventListener("click", () => choose(group().fitted));

  widgets.set(root, async (settings) => {
    ({ view } = await (drawing ??= drawChart(root.querySelector(".chart"), spec)));
    const named = groups.findIndex(({ label }) => label === settings.get("signal"));
    choice.selectedIndex = Math.max(named, 0);
    const step = Number(settings.get("step") ?? NaN);
    moveTo(group().stops[step] ? step : group().stated);
  });
})();
