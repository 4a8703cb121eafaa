package main

import (
	"fmt"
	"go/token"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var (
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
	looksLikeGo = regexp.MustCompile(`(?m) := |^func |^package \w+$`)
)

func (c *checker) checkPages(pages []file) {
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
	anchors := map[string]bool{}
	var links []excerpt
	for _, page := range pages {
		// The walk has no error of its own.
		_ = ast.Walk(markdown.Parse(text.NewReader(page.content)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			if !entering {
				return ast.WalkContinue, nil
			}
			at := page.at(max(node.Pos(), 0))
			switch node := node.(type) {
			case *ast.Heading:
				first := page.path + "#" + strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(words(node, page)), ""), " ", "-")
				anchor := first
				for repeat := 1; anchors[anchor]; repeat++ {
					anchor = fmt.Sprint(first, "-", repeat)
				}
				anchors[anchor] = true
			case *ast.Link:
				links = append(links, excerpt{at, string(node.Destination)})
			case *ast.Image:
				links = append(links, excerpt{at, string(node.Destination)})
			case *ast.CodeSpan:
				c.checkSpan(excerpt{at, words(node, page)})
			case *ast.CodeBlock:
				c.report(at, "an indented block cannot be checked; fence it, and name its language")
			case *ast.FencedCodeBlock:
				at.Line++
				c.checkBlock(string(node.Language(page.content)), excerpt{at, string(node.Lines().Value(page.content))})
			}
			return ast.WalkContinue, nil
		})
	}
	for _, link := range links {
		c.checkLink(link.Position, link.text, anchors)
	}
}

// words returns the text of a node without its markup.
func words(node ast.Node, page file) string {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(page.content))
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(words(child, page))
	}
	return all.String()
}

func (c *checker) checkBlock(language string, block excerpt) {
	switch language {
	case "go":
		c.checkGo(block)
	case "sh":
		c.checkShell(block)
	case "python", "json", "text":
		if looksLikeGo.MatchString(block.text) {
			c.report(block.Position, "this block looks like Go, but is marked as %s", language)
		}
	default:
		c.report(block.Position, "mark this block as go, sh, python, json or text, not %q", language)
	}
}

func (c *checker) checkSpan(span excerpt) {
	if fields := strings.Fields(span.text); len(fields) > 1 && fields[0] == "coppice" {
		c.checkCommand(span.Position, fields[1:])
	}
	c.checkLoneFlag(span)
	c.checkName(span)
}

func (c *checker) checkLink(at token.Position, destination string, anchors map[string]bool) {
	address, err := url.Parse(destination)
	if err != nil {
		c.report(at, "%v", err)
		return
	}
	if address.IsAbs() {
		return
	}
	target := at.Filename
	if address.Path != "" {
		target = filepath.Join(filepath.Dir(target), address.Path)
	}
	if _, err := os.Stat(target); err != nil {
		c.report(at, "the link to %s leads nowhere", destination)
	} else if address.Fragment != "" && !anchors[target+"#"+address.Fragment] {
		c.report(at, "the link to %s names no heading", destination)
	}
}
