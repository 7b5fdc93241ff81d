const solution = require("./solution");

// The address as `fetch` reads it. Nothing is sent.
exports.fetched = (base, rest) => new URL(solution.upstreamUrl(base, rest)).href;
