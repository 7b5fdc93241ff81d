function albumRole(reply, albumId) {
  if (!reply.includes(albumId)) return null;
  return JSON.parse(reply).albums.find((album) => album.id === Number(albumId))?.role ?? null;
}
