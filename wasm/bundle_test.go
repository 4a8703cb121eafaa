package wasm

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestBundleRefusesWhatItCannotJoin(t *testing.T) {
	for want, source := range map[string]string{
		"import cycle":  `import { a } from "./main.js";`,
		"cannot bundle": `export default 1;`,
		"absent.js":     `import { a } from "./absent.js";`,
	} {
		files := fstest.MapFS{"page/main.js": {Data: []byte(source)}}
		if _, err := bundle(files, "page/main.js"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got the error %v, want one about %q", source, err, want)
		}
	}
}

func TestSqueezeKeepsCodeBesideComments(t *testing.T) {
	got := squeeze("// gone\r\n  /**\n   * gone\n   */\n\n  /** gone */ kept();\n  a = \"http://b\"; // kept\n")
	if want := " kept();\na = \"http://b\"; // kept\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
