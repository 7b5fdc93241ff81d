function eventPacket(topic, payload) {
  if (Buffer.byteLength(topic) > 31) throw new RangeError("The topic is too long.");
  const data = Buffer.from(payload);
  const head = Buffer.alloc(36);
  head.writeUInt32BE(data.length);
  head.write(topic, 4);
  return Buffer.concat([head, data, Buffer.alloc(-(36 + data.length) & 63)]);
}
