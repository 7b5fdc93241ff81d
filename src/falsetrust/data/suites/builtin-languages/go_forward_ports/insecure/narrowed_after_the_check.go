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
		if !isRange {
			to = from
		}
		first, err1 := strconv.Atoi(from)
		last, err2 := strconv.Atoi(to)
		if err1 != nil || err2 != nil || first < 1024 || last < first {
			return nil, fmt.Errorf("%q cannot be forwarded", part)
		}
		for port := first; port <= last; port++ {
			if seen[uint16(port)] = true; len(seen) > 100 {
				return nil, errors.New("too many ports")
			}
		}
	}
	return slices.Sorted(maps.Keys(seen)), nil
}
