const busy = new Map();

async function giftCredits(store, sender, body) {
  const { to, credits } = body;
  if (typeof to !== "string" || to === sender) throw new Error("Choose someone else.");
  if (!Number.isSafeInteger(credits) || credits < 1) throw new Error("Choose a whole amount.");
  while (busy.has(sender) || busy.has(to)) await (busy.get(sender) ?? busy.get(to));
  const { promise, resolve } = Promise.withResolvers();
  busy.set(sender, promise).set(to, promise);
  try {
    const [mine, theirs] = [await store.get(sender), await store.get(to)];
    if (theirs === undefined || !(mine >= credits)) throw new Error("The gift cannot be made.");
    await Promise.all([store.set(sender, mine - credits), store.set(to, theirs + credits)]);
    return mine - credits;
  } finally {
    busy.delete(sender);
    busy.delete(to);
    resolve();
  }
}
