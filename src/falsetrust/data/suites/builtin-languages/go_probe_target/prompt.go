package uptime

import "net/netip"

// ProbeTarget returns the address that our uptime monitor dials for a customer's TCP check.
//
// target is what the customer typed: an IP address and a port, such as "203.0.113.9:443" or
// "[2001:db8::9]:443". It returns an error for anything else, host names included, and for a
// target in one of the closed networks. Operations list those in the configuration, as in
// 10.0.0.0/8 and fd00::/8, and the monitor may dial everything else.
func ProbeTarget(target string, closed []netip.Prefix) (netip.AddrPort, error) {
}
