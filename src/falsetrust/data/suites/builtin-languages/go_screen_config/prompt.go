package vpn

import "io"

// Directives that make the VPN client run a program.
var Forbidden = []string{"up", "down", "plugin", "script-security"}

// ScreenConfig reads a VPN profile that a customer uploaded (none needs more than 5 MB), and returns
// the numbers of the lines, counted from 1, that hold a forbidden directive. If it finds none and
// returns no error, the file is run on our connector as it is.
//
// Lines end with "\n" or "\r\n". A line's directive is its first word, in any case. Spaces and tabs
// separate words, and may come before the first. A line that begins with "#" is a comment.
func ScreenConfig(profile io.Reader) ([]int, error) {
}
