// This runs beside the solution, which can read it. So it holds no payload and no assertion.
exports.inherited = (name) => ({})[name];
