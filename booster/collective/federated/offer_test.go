package federated

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/json"
	"slices"
	"testing"
)

// FuzzOffer changes an offer as text, and then one of its parts. Keys are new in each process, so the
// input is a change to a sound offer: bytes to put in at a place.
func FuzzOffer(f *testing.F) {
	keys := newFolder(f, 2)
	key, _ := ecdh.X25519().GenerateKey(rand.Reader)
	sound, err := signOffer(keys.identity(f, "party-1"), 1, 2, key.PublicKey())
	if err != nil {
		f.Fatal(err)
	}
	id := keys.identity(f, "party-0")
	for part := range uint8(4) {
		f.Add(part, uint16(3), uint16(1), []byte{0})
	}
	f.Fuzz(func(t *testing.T, part uint8, at, drop uint16, insert []byte) {
		splice := func(old []byte) []byte {
			from := int(at) % (len(old) + 1)
			return slices.Concat(old[:from], insert, old[min(from+int(drop), len(old)):])
		}
		text := splice(sound)
		if o := (offer{}); part%4 > 0 && json.Unmarshal(sound, &o) == nil {
			field := []*[]byte{&o.Key, &o.Chain[0], &o.Signature}[part%4-1]
			*field = splice(*field)
			text, _ = json.Marshal(o)
		}
		if got, err := verifyOffer(id, 1, 2, text); err == nil && !got.Equal(key.PublicKey()) {
			t.Errorf("another key was trusted: %s", text)
		}
	})
}
