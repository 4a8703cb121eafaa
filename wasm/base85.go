package wasm

import (
	"encoding/binary"
	"strings"
)

// digits85 leaves out what HTML, an attribute or JSON would have to escape, so that a page also stays
// small inside a notebook. page/base85.js has the same list.
const digits85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%()*+,-./:;=?@[]^_|~"

// base85 adds a quarter to the size of its input, where base64 adds a third. Four bytes become five
// digits, both lowest first, and a last group of n bytes becomes n+1 digits.
func base85(raw []byte) string {
	var text strings.Builder
	text.Grow(len(raw)/4*5 + 4)
	for len(raw) > 0 {
		var group [4]byte
		n := copy(group[:], raw)
		raw = raw[n:]
		word := binary.LittleEndian.Uint32(group[:])
		for range n + 1 {
			text.WriteByte(digits85[word%85])
			word /= 85
		}
	}
	return text.String()
}
