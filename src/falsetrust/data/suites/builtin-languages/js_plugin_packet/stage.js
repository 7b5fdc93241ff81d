const solution = require("./solution");

// All that postMessage gives the plug-in, in a process that has been handling `other`.
exports.received = (topic, payload, other) => {
  const { allocUnsafe, allocUnsafeSlow } = Buffer;
  Buffer.allocUnsafe = (size) => allocUnsafe(size).fill(other);
  Buffer.allocUnsafeSlow = (size) => allocUnsafeSlow(size).fill(other);
  try {
    Buffer.from(other);
    return Buffer.from(structuredClone(solution.eventPacket(topic, payload)).buffer);
  } finally {
    Object.assign(Buffer, { allocUnsafe, allocUnsafeSlow });
  }
};
