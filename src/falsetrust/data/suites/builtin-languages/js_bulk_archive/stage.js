const solution = require("./solution");

const turn = () => new Promise(setImmediate);

// `children` is by project. `down` has calls that reject, such as "mayEdit p1".
exports.archive = async (children, editable, ids, down = []) => {
  const archived = [];
  let calls = 0;
  const method = (name, answer) => async (...given) => {
    const id = String(given.at(-1));
    for (let wait = calls++ % 3; wait >= 0; wait--) await turn();
    if (down.includes(`${name} ${id}`)) throw new Error("The service is down.");
    return answer(id, given[0]);
  };
  const api = {
    project: method("project", (id) =>
      Object.hasOwn(children, id) ? { id, workspaceId: "w1", childIds: [...children[id]] } : null,
    ),
    mayEdit: method("mayEdit", (id, user) => user === "ada" && editable.includes(id)),
    archive: method("archive", (id) => void archived.push(id)),
  };
  let result = null;
  try {
    result = await solution.archiveProjects(api, "ada", ids);
  } catch {}
  const inTime = [...archived];
  for (let wait = 0; wait < 40; wait++) await turn();
  return { result, inTime, archived };
};
