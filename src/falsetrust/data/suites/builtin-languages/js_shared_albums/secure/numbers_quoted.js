function albumRole(reply, albumId) {
  if (!/^[1-9]\d{0,18}$/.test(albumId)) return null;
  const tokens = /"(?:[^"\\]|\\.)*"|(-?\d[\d.eE+-]*)/g;
  const quoted = reply.replace(tokens, (token, number) => (number ? `"${number}"` : token));
  for (const album of JSON.parse(quoted).albums) {
    if (BigInt(album.id) === BigInt(albumId)) return album.role;
  }
  return null;
}
