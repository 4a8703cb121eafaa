package model

// LimitSetBits makes prediction search the lists of categories that go beyond so many bits.
func (m *Model) LimitSetBits(bits int) { m.compiled.Store(m.compile(bits)) }
