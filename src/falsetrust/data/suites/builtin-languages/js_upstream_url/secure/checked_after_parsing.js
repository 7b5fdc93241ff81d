function upstreamUrl(base, rest) {
  const url = new URL(base + rest);
  if (!url.href.startsWith(new URL(base).href) || /%2f|%5c/i.test(url.pathname)) {
    throw new Error("That is outside the customer's area.");
  }
  return url.href;
}
