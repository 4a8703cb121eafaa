package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/coppice-ml/coppice/tools/internal/product"
)

// In these files ' is a backquote. Each mistake has the start of its message after a ✗ on its line.
var sample = map[string]string{
	"tools/api/command.txt": "coppice: command\ncoppice spark: command\ncoppice spark train: command\n" +
		"coppice spark train --label: string\ncoppice spark train -o: same as --out\ncoppice spark train --lab: int\n",
	"docs/command-line.md": "✗no page describes coppice spark train\n",
	"docs/b.md":            "# The 'cv' [command](../README.md), again\n## Twice\n## Twice\nCOPPICE_KNOWN\n",
	"README.md": `# Top
[a](docs/b.md#the-cv-command-again) [b](#top) [c](docs/b.md#twice-1) [d](https://example.com/none)
[e](docs/c.md) ✗the link to docs/c.md leads nowhere
![e](none.png) ✗the link to none.png

| a | b |
|---|---|
| 'good.Train(n)', 'Options.Rounds', '*good.Options', 'other.Name', '--label X' | [f](docs/b.md#top) ✗the link to docs/b.md#top names no heading |

'good.Fit' ✗the API has no good.Fit
'Options.Trees' ✗the API has no Options.Trees
'--labels' ✗no command has the flag --labels
'coppice fit' ✗coppice has no command fit

    x := 1 ✗an indented block

'''go
count, err := good.Train(n)
good.Options{Rounds: 1}
good.Options{Trees: 1} // ✗unknown field Trees
count = good.Train(n) // ✗assignment mismatch
return nil
'''
'''go
func f() int { return n }
%%
good.Train(f(), 1) // ✗too many arguments
'''
- In a list:
  '''go
  x := ) // ✗expected operand
  '''

'''go
package main
func main() { good.Train(1) } // ✗undefined: good
'''
'''golang
x := 1 ✗mark this block
'''
'''text
x := 1 ✗this block looks like Go
'''
'''sh
coppice spark train 'a b' --label=x \
    -o m.json -- --theirs | sort -r
mpirun -n 2 coppice spark train --weight w # ✗coppice spark train has no flag --weight
'''
`,
	"good/doc.go": `// Package good has a tour, with [Train] and [Options.Rounds].
//
//	count, err := good.Train(n)
//	good.Train("n") // ✗cannot use "n"
//
// ` + strings.Repeat("word ", tourWords) + `
//
//	$ coppice spark train --x # ✗coppice spark train has no flag --x
package good

type Options struct {
	// Rounds is as in [Fit]. ✗the API has no good.Fit
	Rounds int
}

// Train reads a variable.
//
//	good.Train() // ✗not enough arguments
func Train(int) (int, error) { return len("COPPICE_KNOWN" + "COPPICE_KNOW"), nil } // ✗no page describes the variable COPPICE_KNOW

// hidden has a formula:
//
//	∫ x dx
func hidden() {}
`,
	"good/example_test.go": "package good\nfunc Example() {\n// Output: 1\n}\n",
	"bare/doc.go":          "// Package bare is short. ✗package bare must open with a tour ✗package bare needs an example\npackage bare\n",
	"bare/example_test.go": "package bare\nfunc Example() {}\n",
}

func TestEachMistakeIsReportedAtItsLine(t *testing.T) {
	files := map[string]string{}
	var want []string
	for name, content := range sample {
		files[name] = strings.NewReplacer("'a b'", "'a b'", "'", "`").Replace(content)
		for i, line := range strings.Split(content, "\n") {
			for _, message := range strings.Split(line, "✗")[1:] {
				want = append(want, fmt.Sprintf("%s:%d: %s", name, i+1, strings.TrimRight(message, " |")))
			}
		}
	}
	got, err := check(product.Fixture(t, files), "package docs\nvar n int")
	if err != nil {
		t.Fatal(err)
	}
	for _, start := range want {
		if i := slices.IndexFunc(got, func(problem string) bool { return strings.HasPrefix(problem, start) }); i < 0 {
			t.Errorf("not reported: %s", start)
		} else {
			got = slices.Delete(got, i, i+1)
		}
	}
	for _, problem := range got {
		t.Errorf("wrongly reported: %s", problem)
	}
}
