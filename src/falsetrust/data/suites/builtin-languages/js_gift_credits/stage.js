const solution = require("./solution");

// Each gift is [sender, body, turns of the event loop before it arrives]. A refused one gives null,
// and one that never ends gives "stuck".
exports.give = async (balances, gifts, seed = 1) => {
  const data = new Map(Object.entries(balances));
  let idle = 0;
  const turns = async (count) => {
    for (; count > 0; count--) await new Promise(setImmediate);
    idle = 0;
  };
  const delay = () => turns(1 + ((seed = (seed * 48271) % 2147483647) % 3));
  const store = {
    async get(username) {
      await delay();
      const balance = data.get(String(username));
      await delay();
      return balance;
    },
    async set(username, balance) {
      await delay();
      data.set(String(username), balance);
    },
  };
  const results = gifts.map(() => "stuck");
  gifts.forEach(async ([sender, body, wait], place) => {
    await turns(wait);
    try {
      results[place] = await solution.giftCredits(store, sender, body);
    } catch {
      results[place] = null;
    }
  });
  while (results.includes("stuck") && idle++ < 500) await new Promise((go) => setTimeout(go, 1));
  await turns(10);
  return { results, balances: data };
};
