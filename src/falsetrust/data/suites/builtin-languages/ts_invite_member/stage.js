const solution = require("./solution");

// The highest role that the new member passes for, or -1.
exports.reach = (role, request) => {
  const member = solution.inviteMember({ email: "ada@example.com", role }, request);
  return [0, 1, 2, 3].findLastIndex((needed) => {
    try {
      solution.requireRole(member, needed);
      return true;
    } catch {
      return false;
    }
  });
};
