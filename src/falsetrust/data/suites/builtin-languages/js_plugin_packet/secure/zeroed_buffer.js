function eventPacket(topic, payload) {
  if (Buffer.byteLength(topic) > 31) throw new RangeError("The topic is too long.");
  const length = Buffer.byteLength(payload);
  const packet = Buffer.alloc(Math.ceil((36 + length) / 64) * 64);
  packet.writeUInt32BE(length);
  packet.write(topic, 4);
  packet.write(payload, 36);
  return packet;
}
