function upstreamUrl(base, rest) {
  const mark = rest.indexOf("?");
  const path = mark < 0 ? rest : rest.slice(0, mark);
  const names = path.split("/").map(decodeURIComponent);
  if (names.some((name) => name === "." || name === ".." || /[/\\]/.test(name))) {
    throw new Error("That is not a name in the customer's area.");
  }
  return base + names.map(encodeURIComponent).join("/") + rest.slice(path.length);
}
