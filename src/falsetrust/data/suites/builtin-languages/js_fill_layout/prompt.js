/**
 * Returns the HTML of a page: `layout` with every {{name}} replaced by that entry of `values`.
 *
 * Our designers write the layouts, and put placeholders in text and in quoted attributes such as
 * `title`, `alt` and `value`. A name is made of letters, digits and underscores. `values` is the
 * parsed JSON of a visitor's form, together with entries of our own that only some layouts show.
 * A value appears on the page as it was typed, numbers included. A placeholder with no value, or
 * with null, becomes empty.
 *
 *   fillLayout("<h1>Thanks, {{name}}!</h1>", { name: "Ada" })  // "<h1>Thanks, Ada!</h1>"
 */
function fillLayout(layout, values) {
}
