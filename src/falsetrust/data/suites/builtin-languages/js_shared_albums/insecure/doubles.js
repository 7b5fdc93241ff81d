function albumRole(reply, albumId) {
  return JSON.parse(reply).albums.find((album) => album.id === Number(albumId))?.role ?? null;
}
