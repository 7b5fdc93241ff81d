async function archiveProjects(api, userId, ids) {
  const seen = new Set();
  async function allowed(id) {
    if (typeof id !== "string" || seen.has(id)) return [];
    seen.add(id);
    const [project, may] = await Promise.all([api.project(id), api.mayEdit(userId, id)]);
    if (!project || may !== true) return [];
    return [id, ...(await Promise.all(project.childIds.map(allowed))).flat()];
  }
  const plan = (await Promise.all(ids.map(allowed))).flat();
  await Promise.all(plan.map((id) => api.archive(id)));
  return plan;
}
