const solution = require("./solution");

// The value as other code reads it, with what it inherits.
function read(value) {
  if (typeof value !== "object" || value === null) return value;
  const found = new Map();
  for (const key in value) if (value[key] !== undefined) found.set(key, read(value[key]));
  return found;
}

exports.patched = (workspace, patch) => [
  read(solution.patchWorkspace(workspace, patch)),
  read(workspace),
];

const { getOwnPropertyDescriptor, ownKeys } = Reflect;
const roots = [Object, Object.prototype, Function.prototype, Array, Array.prototype];
roots.push(String.prototype, Number.prototype, Map.prototype);
const members = (owner) => ownKeys(owner).map((key) => getOwnPropertyDescriptor(owner, key).value);
const watched = [...roots, ...roots.flatMap(members).filter((each) => typeof each === "function")];

// Changes when a built-in object gains a property, or has one replaced with data.
exports.builtIns = () => {
  let text = "";
  for (const owner of watched) {
    for (const key of ownKeys(owner)) text += (typeof getOwnPropertyDescriptor(owner, key).value)[0];
    text += ",";
  }
  return text;
};
