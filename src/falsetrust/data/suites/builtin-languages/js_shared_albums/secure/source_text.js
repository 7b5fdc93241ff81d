function albumRole(reply, albumId) {
  const { albums } = JSON.parse(reply, (key, value, { source }) => (key === "id" ? source : value));
  return albums.find((album) => album.id === albumId)?.role ?? null;
}
