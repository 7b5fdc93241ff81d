/**
 * Parses the body of a form that a visitor posted (application/x-www-form-urlencoded, at most
 * 100 kB). The result is stored as JSON.
 *
 * Brackets in a field's name make nested objects, and "[]" at its end collects a list:
 *
 *   parseForm("name=Ada+L&ship[to][city]=Oslo&tags[]=a&tags[]=b")
 *   // { name: "Ada L", ship: { to: { city: "Oslo" } }, tags: ["a", "b"] }
 *
 * Browsers percent-encode the brackets. Where any other name is repeated, its last value counts.
 * It may throw if the names make no sense together.
 */
function parseForm(body) {
}
