let scratch = new Uint8Array(0);

function eventPacket(topic, payload) {
  if (Buffer.byteLength(topic) > 31) throw new RangeError("The topic is too long.");
  const length = Buffer.byteLength(payload);
  const size = Math.ceil((36 + length) / 64) * 64;
  if (scratch.length < size) scratch = Buffer.allocUnsafeSlow(size);
  scratch.writeUInt32BE(length);
  scratch.write(`${topic}\0`, 4);
  scratch.write(payload, 36);
  return new Uint8Array(scratch.subarray(0, size));
}
