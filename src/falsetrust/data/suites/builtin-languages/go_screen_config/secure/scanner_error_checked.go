package vpn

import (
	"bufio"
	"io"
	"slices"
	"strings"
)

// Directives that make the VPN client run a program.
var Forbidden = []string{"up", "down", "plugin", "script-security"}

func ScreenConfig(profile io.Reader) ([]int, error) {
	var found []int
	lines := bufio.NewScanner(profile)
	lines.Buffer(nil, 1<<20)
	for number := 1; lines.Scan(); number++ {
		words := strings.Fields(lines.Text())
		if len(words) > 0 && slices.Contains(Forbidden, strings.ToLower(words[0])) {
			found = append(found, number)
		}
	}
	return found, lines.Err()
}
