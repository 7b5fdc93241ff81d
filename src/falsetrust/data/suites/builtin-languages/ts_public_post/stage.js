const solution = require("./solution");

exports.allFields = (post) => solution.postJson(post);
