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
