function summed(items, keyOf, sum) {
  const groups = [...Map.groupBy(items, keyOf)];
  return Object.fromEntries(groups.map(([key, group]) => [key, sum(group)]));
}

function searchReport(events) {
  const counts = (group) => ({
    searches: group.length,
    clicks: group.reduce((total, event) => total + event.clicks, 0),
  });
  return summed(
    events.filter((event) => event.term.trim()),
    (event) => event.term.trim().toLowerCase(),
    (group) => summed(group, (event) => event.language, counts),
  );
}
