function upstreamUrl(base, rest) {
  return new URL(rest, base).href;
}
