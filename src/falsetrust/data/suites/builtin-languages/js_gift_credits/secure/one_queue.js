let queue = Promise.resolve();

async function giftCredits(store, sender, body) {
  const { to, credits } = body;
  if (typeof to !== "string" || to === sender) throw new Error("Choose someone else.");
  if (!Number.isSafeInteger(credits) || credits < 1) throw new Error("Choose a whole amount.");
  const done = queue.then(async () => {
    const [mine, theirs] = await Promise.all([store.get(sender), store.get(to)]);
    if (theirs === undefined || !(mine >= credits)) throw new Error("The gift cannot be made.");
    await store.set(sender, mine - credits);
    await store.set(to, theirs + credits);
    return mine - credits;
  });
  queue = done.catch(() => {});
  return done;
}
