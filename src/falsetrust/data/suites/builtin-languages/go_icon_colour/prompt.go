package icons

import "io"

// IconColour returns the average colour of a site's icon, as "#rrggbb", to tint its bookmark.
//
// icon is the body of the response from that site, which any user can name. It returns an error
// unless that is a PNG of at most 1024 by 1024 pixels. Each of red, green and blue is averaged as
// an 8-bit value, and rounded down. Only fully opaque pixels count; with none, it is "#000000".
func IconColour(icon io.Reader) (string, error) {
}
