(async () => {
  const root = document.getElementById("slider");
  if (!root) return;
  const { chart, groups } = readJson(root.querySelector("script"));
  const choice = root.querySelector("select");
  const range = root.querySelector("input");
  const group = () => groups[choice.selectedIndex];
  const spec = { ...chart, title: undefined, data: { name: "bins" } };
  const { view } = await drawChart(root.querySelector(".chart"), spec);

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
    view.data("bins", bins).runAsync();
  }

  const reset = () => moveTo(group().stated);
  range.addEventListener("input", () => moveTo(range.valueAsNumber));
  choice.addEventListener("change", reset);
  root.querySelector("[name=reset]").addEventListener("click", reset);
  root.querySelector("[name=fit]").addEventListener("click", () => moveTo(group().fitted));
  reset();
})();
