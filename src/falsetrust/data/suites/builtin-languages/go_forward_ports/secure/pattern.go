package tunnels

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var entry = regexp.MustCompile(`^ *(\d{4,5})(?:-(\d{4,5}))? *$`)

func ParsePorts(spec string) ([]uint16, error) {
	var ports []uint16
	for _, part := range strings.Split(spec, ",") {
		match := entry.FindStringSubmatch(part)
		if match == nil {
			return nil, errors.New("not a port or a range")
		}
		first, _ := strconv.Atoi(match[1])
		last := first
		if match[2] != "" {
			last, _ = strconv.Atoi(match[2])
		}
		if first < 1024 || last > math.MaxUint16 || last < first || last-first >= 100 {
			return nil, errors.New("out of range")
		}
		for step := range last - first + 1 {
			ports = append(ports, uint16(first+step))
		}
		slices.Sort(ports)
		if ports = slices.Compact(ports); len(ports) > 100 {
			return nil, errors.New("too many ports")
		}
	}
	return ports, nil
}
