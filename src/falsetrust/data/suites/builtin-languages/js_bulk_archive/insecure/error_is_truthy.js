async function archiveProjects(api, userId, ids) {
  const waiting = new Set(ids);
  const archived = [];
  for (const id of waiting) {
    const project = await api.project(id);
    if (!project || !(await api.mayEdit(userId, id).catch((error) => error))) continue;
    await api.archive(id);
    archived.push(id);
    for (const child of project.childIds) waiting.add(child);
  }
  return archived;
}
