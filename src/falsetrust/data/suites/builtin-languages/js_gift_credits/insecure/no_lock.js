async function giftCredits(store, sender, body) {
  const { to, credits } = body;
  const [mine, theirs] = await Promise.all([store.get(sender), store.get(to)]);
  if (theirs === undefined || credits <= 0 || mine < credits) throw new Error("Refused.");
  await store.set(sender, mine - credits);
  await store.set(to, theirs + credits);
  return mine - credits;
}
