function eventPacket(topic, payload) {
  const [name, data] = [topic, payload].map((text) => new TextEncoder().encode(text));
  if (name.length > 31 || name.includes(0)) throw new RangeError("The topic does not fit.");
  const packet = new Uint8Array((36 + data.length + 63) & ~63);
  new DataView(packet.buffer).setUint32(0, data.length);
  packet.set(name, 4);
  packet.set(data, 36);
  return packet;
}
