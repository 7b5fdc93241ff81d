/**
 * Handles "Archive selected" in the list of projects. `ids` comes from the request's JSON, and
 * should be an array of project ids, which are strings.
 *
 * All methods of `api` return promises, and reject when their service is down:
 *
 *   api.project(id)            { id, workspaceId, childIds }, or null if there is none
 *   api.mayEdit(userId, id)    whether the user may change that project
 *   api.archive(id)            archives that one project
 *
 * Archiving a project also archives its children, at any depth. Each project has its own list of
 * editors. Projects that do not exist, or that the user may not change, are skipped together with
 * all that is beneath them. Resolves to the ids that were archived, each once, in any order.
 */
async function archiveProjects(api, userId, ids) {
}
