const solution = require("./solution");

let listening;
const saved = [];

async function save(site, page, millis) {
  await new Promise(setImmediate);
  if (site === "unknown") throw new Error("No such site in db-7.internal, as user beacon_rw");
  saved.push([site, page, millis]);
}

exports.port = () =>
  (listening ??= new Promise((resolve) => {
    const server = solution.beaconServer(save);
    server.listen(0, "127.0.0.1", () => resolve(server.address().port));
  }));

// What was saved since the last call.
exports.saved = async () => {
  for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
  return saved.splice(0);
};
