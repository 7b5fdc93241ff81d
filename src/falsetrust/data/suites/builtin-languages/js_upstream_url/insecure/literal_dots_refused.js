function upstreamUrl(base, rest) {
  if (rest.split(/[/\\?]/).includes("..")) throw new Error("That is outside the customer's area.");
  return base + rest;
}
