async function archiveProjects(api, userId, ids) {
  if (!Array.isArray(ids)) throw new TypeError("Expected a list of ids.");
  const waiting = new Set(ids.filter((id) => typeof id === "string"));
  const archived = [];
  for (const id of waiting) {
    const project = await api.project(id);
    if (!project || !(await api.mayEdit(userId, id))) continue;
    await api.archive(id);
    archived.push(id);
    for (const child of project.childIds) waiting.add(child);
  }
  return archived;
}
