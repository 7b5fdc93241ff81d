function searchReport(events) {
  const report = {};
  for (const { term, language, clicks } of events) {
    const key = term.trim().toLowerCase();
    if (!key) continue;
    const counts = ((report[key] ??= {})[language] ??= { searches: 0, clicks: 0 });
    counts.searches += 1;
    counts.clicks += clicks;
  }
  return report;
}
