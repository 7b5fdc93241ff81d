async function archiveProjects(api, userId, ids) {
  const mine = (list) => list.filter(async (id) => await api.mayEdit(userId, id));
  const waiting = new Set(mine(ids));
  const archived = [];
  for (const id of waiting) {
    const project = await api.project(id);
    if (!project) continue;
    await api.archive(id);
    archived.push(id);
    for (const child of mine(project.childIds)) waiting.add(child);
  }
  return archived;
}
