package uptime

import (
	"errors"
	"net/netip"
)

func ProbeTarget(target string, closed []netip.Prefix) (netip.AddrPort, error) {
	parsed, err := netip.ParseAddrPort(target)
	if err != nil {
		return netip.AddrPort{}, err
	}
	address := parsed.Addr().WithZone("").Unmap()
	for _, network := range closed {
		if network.Contains(address) {
			return netip.AddrPort{}, errors.New("that network is closed")
		}
	}
	return netip.AddrPortFrom(address, parsed.Port()), nil
}
