/**
 * Handles POST /credits/gift, by which the signed-in user `sender` gives credits to someone else.
 * `body` is the request's parsed JSON, such as { "to": "grace", "credits": 25 }.
 *
 * The site is one Node process, and nothing but this function changes balances. They are whole
 * numbers, kept in a key-value store with just these two methods:
 *
 *   await store.get(username)            the balance, or undefined if there is no such user
 *   await store.set(username, balance)
 *
 * Resolves to the sender's new balance. Rejects, and changes nothing, if the gift cannot be made,
 * as when the sender has too few credits.
 */
async function giftCredits(store, sender, body) {
}
