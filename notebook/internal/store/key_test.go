package store

import "testing"

type renamed int

func (renamed) String() string { return "a name" }

func TestKeysOutliveChangesToTypes(t *testing.T) {
	type today struct {
		Label string
		Kind  int
	}
	type later struct {
		Added []string
		Kind  renamed
		Label string
	}
	if Key(today{"y", 2}) != Key(later{Label: "y", Kind: 2}) {
		t.Error("a later struct has another key")
	}
	const want = "2c556e3c9eb0a83e5b46acef"
	if got := Key("a", -1, uint8(2), 0.1, float32(0.1), true, nil, new(0), []string{"b"}, map[string][]any{"d": {1}, "c": nil}, today{"y", 2}); got != want {
		t.Errorf("the key is now %s, so stored runs would be lost", got)
	}
}

func TestKeysTellValuesApart(t *testing.T) {
	type optional struct{ Value *int }
	seen := map[string]int{}
	for i, parts := range [][]any{
		{"ab", "c"}, {"a", "bc"}, {[]string{"a", "b"}}, {[]string{"a b"}}, {[]string{"b", "a"}}, {1, 23}, {12, 3},
		{optional{}}, {optional{new(0)}}, {map[string]int{"a": 0}}, {map[string]int{"a": 1}},
	} {
		if other, taken := seen[Key(parts...)]; taken {
			t.Errorf("cases %d and %d share a key", other, i)
		}
		seen[Key(parts...)] = i
	}
}
