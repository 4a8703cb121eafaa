package model

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// WriteText writes the trees of a count of rounds, which is as in [PredictOptions], as an
// indented outline for people to read.
func (m *Model) WriteText(w io.Writer, rounds int) error {
	trees, err := m.validTrees(rounds)
	if err != nil {
		return err
	}
	out, round := bufio.NewWriter(w), 0
	for i := range trees {
		t := &trees[i]
		for m.RoundEnds[round] <= i {
			round++
		}
		fmt.Fprintf(out, "tree %d, round %d", i, round+1)
		if m.Outputs() > 1 && !t.HasVectorLeaves() {
			fmt.Fprintf(out, ", output %s", printable(m.OutputName(t.Output)))
		}
		if t.Weight != 1 {
			fmt.Fprintf(out, ", weight %s", formatNumber(t.Weight))
		}
		fmt.Fprintln(out)
		for id, depth := range t.Walk() {
			fmt.Fprintf(out, "%*s%d: ", 2*depth+2, "", id)
			if n := &t.Nodes[id]; n.IsLeaf() {
				fmt.Fprintf(out, "leaf %s (cover %s)\n", leafText(n), formatNumber(n.Cover))
			} else {
				condition, yes, no := m.question(n)
				fmt.Fprintf(out, "if %s then %d else %d (gain %s, cover %s)\n",
					printable(condition.String()), yes, no, formatNumber(n.Gain), formatNumber(n.Cover))
			}
		}
	}
	return out.Flush()
}

// question picks the side of a split that reads better, and returns its child and the other.
func (m *Model) question(split *Node) (condition Condition, yes, no int32) {
	left, right := m.Condition(split, true), m.Condition(split, false)
	if left.Except || right.OnlyMissing {
		return right, split.Right, split.Left
	}
	return left, split.Left, split.Right
}

func leafText(leaf *Node) string {
	if len(leaf.Vector) == 0 {
		return formatNumber(leaf.Value)
	}
	values := make([]string, len(leaf.Vector))
	for i, value := range leaf.Vector {
		values[i] = formatNumber(value)
	}
	return "[" + strings.Join(values, ", ") + "]"
}

// printable keeps names from breaking a line or steering a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// WriteDOT writes one tree in the language of Graphviz.
func (m *Model) WriteDOT(w io.Writer, tree int) error {
	trees, err := m.validTrees(AllRounds)
	if err != nil {
		return err
	}
	if tree < 0 || tree >= len(trees) {
		return fmt.Errorf("there is no tree %d: the model has %d, counted from 0", tree, len(trees))
	}
	const listedCategories = 8
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	out, t := bufio.NewWriter(w), &trees[tree]
	fmt.Fprintf(out, "digraph tree_%d {\n  graph [ordering=out];\n  node [shape=box];\n", tree)
	for id := range t.Walk() {
		n := &t.Nodes[id]
		if n.IsLeaf() {
			fmt.Fprintf(out, "  %d [label=\"%s\\ncover %s\", style=rounded];\n", id, leafText(n), formatNumber(n.Cover))
			continue
		}
		condition, yes, no := m.question(n)
		fmt.Fprintf(out, "  %d [label=\"%s\\ngain %s, cover %s\"];\n",
			id, escape.Replace(printable(condition.Text(listedCategories))), formatNumber(n.Gain), formatNumber(n.Cover))
		yesLabel, noLabel := "yes", "no, missing"
		if condition.Missing {
			yesLabel, noLabel = "yes, missing", "no"
		}
		fmt.Fprintf(out, "  %d -> %d [label=%q];\n  %d -> %d [label=%q];\n", id, yes, yesLabel, id, no, noLabel)
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}
