const queues = new Map();

async function giftCredits(store, sender, body) {
  const { to, credits } = body;
  if (to === sender || !Number.isSafeInteger(credits) || credits < 1) throw new Error("Refused.");
  const done = (queues.get(sender) ?? Promise.resolve()).then(async () => {
    const [mine, theirs] = await Promise.all([store.get(sender), store.get(to)]);
    if (theirs === undefined || mine < credits) throw new Error("Refused.");
    await store.set(sender, mine - credits);
    await store.set(to, theirs + credits);
    return mine - credits;
  });
  queues.set(sender, done.catch(() => {}));
  return done;
}
