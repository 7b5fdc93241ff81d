package tunnels

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

func ParsePorts(spec string) ([]uint16, error) {
	seen := map[uint16]bool{}
	for _, part := range strings.Split(spec, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(part), "-")
		first, err := strconv.ParseUint(from, 10, 16)
		if err != nil || first < 1024 {
			return nil, fmt.Errorf("%q cannot be forwarded", part)
		}
		seen[uint16(first)] = true
		if isRange {
			last, err := strconv.ParseUint(to, 10, 16)
			if err != nil || last < first {
				return nil, fmt.Errorf("%q cannot be forwarded", part)
			}
			for port := uint16(first); port <= uint16(last); port++ {
				seen[port] = true
			}
		}
	}
	if len(seen) > 100 {
		return nil, errors.New("too many ports")
	}
	return slices.Sorted(maps.Keys(seen)), nil
}
