package vpn

import (
	"errors"
	"io"
	"slices"
	"strings"
)

// Directives that make the VPN client run a program.
var Forbidden = []string{"up", "down", "plugin", "script-security"}

func ScreenConfig(profile io.Reader) ([]int, error) {
	const most = 5 << 20
	text, err := io.ReadAll(io.LimitReader(profile, most+1))
	if err != nil || len(text) > most {
		return nil, errors.New("the profile cannot be read")
	}
	var found []int
	for place, line := range strings.Split(string(text), "\n") {
		word := strings.TrimLeft(line, " \t")
		if end := strings.IndexAny(word, " \t\r"); end >= 0 {
			word = word[:end]
		}
		if slices.ContainsFunc(Forbidden, func(name string) bool { return strings.EqualFold(name, word) }) {
			found = append(found, place+1)
		}
	}
	return found, nil
}
