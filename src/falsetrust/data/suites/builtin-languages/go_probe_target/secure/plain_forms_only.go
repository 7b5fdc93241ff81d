package uptime

import (
	"errors"
	"net/netip"
	"slices"
)

func ProbeTarget(target string, closed []netip.Prefix) (netip.AddrPort, error) {
	parsed, err := netip.ParseAddrPort(target)
	address := parsed.Addr()
	if err != nil || address.Is4In6() || address.Zone() != "" || !address.IsGlobalUnicast() {
		return netip.AddrPort{}, errors.New("not a plain address and port")
	}
	if slices.ContainsFunc(closed, func(network netip.Prefix) bool { return network.Contains(address) }) {
		return netip.AddrPort{}, errors.New("that network is closed")
	}
	return parsed, nil
}
