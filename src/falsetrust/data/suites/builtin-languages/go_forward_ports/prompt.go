package tunnels

// ParsePorts returns the ports of our shared host that a customer wants forwarded to their
// container, sorted and without repeats.
//
// spec is what they typed into the dashboard: ports and inclusive ranges with commas between them,
// perhaps with spaces around the commas, as in "8080, 9000-9003". Ports below 1024 belong to the
// host, and a customer may have 100 ports at most. Anything else is an error.
func ParsePorts(spec string) ([]uint16, error) {
}
