package loopback

import (
	"context"
	"net"
	"testing"
)

func TestCheck(t *testing.T) {
	t.Cleanup(func() { lookUp = net.DefaultResolver.LookupIPAddr })
	lookUp = func(_ context.Context, host string) ([]net.IPAddr, error) {
		found := []net.IPAddr{{IP: net.IPv4(127, 0, 1, 1)}}
		if host == "sound" {
			found = append(found, net.IPAddr{IP: net.IPv4(10, 0, 0, 5)})
		}
		return found, nil
	}
	for address, trap := range map[string]bool{"node1:1": true, "sound:1": false, "localhost:1": false, "127.0.1.1:1": false, ":1": false, "": false} {
		if err := Check(t.Context(), address); (err != nil) != trap {
			t.Errorf("%q gave %v", address, err)
		}
	}
}
