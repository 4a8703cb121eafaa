package main

import (
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// readCommands takes the commands and flags from their snapshot, which tools/api keeps true.
func readCommands(root string) (map[string]bool, error) {
	snapshot, err := os.ReadFile(filepath.Join(root, "tools", "api", "command.txt"))
	known := map[string]bool{}
	for line := range strings.Lines(string(snapshot)) {
		name, _, _ := strings.Cut(line, ": ")
		known[name] = true
	}
	return known, err
}

func (c *checker) checkShell(block excerpt) {
	script, err := syntax.NewParser().Parse(strings.NewReader(block.text), "")
	if err != nil {
		c.report(block.Position, "the shell cannot read this block: %v", err)
		return
	}
	syntax.Walk(script, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok {
			var args []string
			for _, word := range call.Args {
				args = append(args, block.text[word.Pos().Offset():word.End().Offset()])
			}
			// A launcher such as mpirun may come first.
			if i := slices.IndexFunc(args, func(arg string) bool { return arg == "coppice" || arg == "./coppice" }); i >= 0 {
				at := block.Position
				at.Line += int(call.Pos().Line()) - 1
				c.checkCommand(at, args[i+1:])
			}
		}
		return true
	})
}

var flagName = regexp.MustCompile(`^(--[a-z][a-z0-9-]*|-[a-zA-Z])`)

func (c *checker) checkCommand(at token.Position, args []string) {
	command := "coppice"
	for _, arg := range args {
		flag := flagName.FindString(arg)
		switch {
		case arg == "--":
			return
		case flag == "--help" || flag == "-h":
		case flag != "":
			if !c.commands[command+" "+flag] {
				c.report(at, "%s has no flag %s", command, flag)
			}
		case c.commands[command+" "+arg]:
			command += " " + arg
		case command == "coppice" && arg != strings.ToUpper(arg): // which would be a placeholder
			c.report(at, "coppice has no command %s", arg)
			return
		}
	}
}

// checkFlagsAreDescribed demands that a page names each long flag, but for those that cobra adds.
func (c *checker) checkFlagsAreDescribed(pages []file) {
	for _, name := range slices.Sorted(maps.Keys(c.commands)) {
		_, flag, isLong := strings.Cut(name, " --")
		if isLong && flag != "no-descriptions" && !mentions(pages, "--"+flag) {
			c.report(token.Position{Filename: "docs/command-line.md", Line: 1}, "no page describes %s", name)
		}
	}
}

// checkLoneFlag demands that some command has the flag with which a span of code starts.
func (c *checker) checkLoneFlag(span excerpt) {
	flag := flagName.FindString(span.text)
	if !strings.HasPrefix(flag, "--") || flag == "--help" {
		return
	}
	for name := range c.commands {
		if strings.HasSuffix(name, " "+flag) {
			return
		}
	}
	c.report(span.Position, "no command has the flag %s", flag)
}
