// Package loopback finds host names that only this machine can reach.
package loopback

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
)

var lookUp = net.DefaultResolver.LookupIPAddr

// Check returns an error if the host of HOST:PORT looks like a machine on the network, but is loopback
// here. Debian and Ubuntu give a machine's own name the address 127.0.1.1, which serves a job on that machine alone.
func Check(ctx context.Context, address string) error {
	host, _, _ := net.SplitHostPort(address)
	if host == "" || net.ParseIP(host) != nil || strings.Contains(strings.ToLower(host), "localhost") {
		return nil
	}
	found, _ := lookUp(ctx, host) // whoever listens or dials reports a failure
	if len(found) == 0 || slices.ContainsFunc(found, func(a net.IPAddr) bool { return !a.IP.IsLoopback() }) {
		return nil
	}
	return fmt.Errorf("on this machine %s is the loopback address %s (see /etc/hosts), which other machines cannot reach; "+
		"unless all workers run here, give the address that it has on the network", host, found[0].IP)
}
