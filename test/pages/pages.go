// Package pages takes the commands and code blocks out of Markdown pages, so that tests run what readers see.
//
// An HTML comment before a block, or right after an inline span, says how its commands are tested:
//
//	<!-- exit 1 -->               their status; "exit 0 1" gives one for each
//	<!-- run by TestName -->      that test runs them
//	<!-- not run: the reason -->
package pages

import (
	"fmt"
	"os"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// Page holds what a page prints as code, in its order.
type Page struct {
	Blocks   []Block
	Commands []Command
}

// Place is where something stands on its page.
type Place struct {
	Heading string
	Line    int
}

// Block is a fenced block of any language.
type Block struct {
	Place
	Language, Text string
}

// Read parses a file.
func Read(path string) (Page, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return Page{}, err
	}
	page, err := Parse(source)
	if err != nil {
		return Page{}, fmt.Errorf("%s: %w", path, err)
	}
	return page, nil
}

// Parse fails on a mark that it does not know.
func Parse(source []byte) (Page, error) {
	r := reader{source: source}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	err := ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		return ast.WalkContinue, r.visit(node)
	})
	return r.page, err
}

// RunBy returns the commands that are marked for a test.
func (p Page) RunBy(test string) (commands []Command) {
	for _, command := range p.Commands {
		if command.RunBy == test {
			commands = append(commands, command)
		}
	}
	return commands
}

type reader struct {
	source  []byte
	heading string
	page    Page
}

func (r *reader) visit(node ast.Node) error {
	switch node := node.(type) {
	case *ast.Heading:
		r.heading = string(node.Lines().Value(r.source))
	case *ast.FencedCodeBlock:
		return r.addBlock(string(node.Language(r.source)), node)
	case *ast.CodeBlock:
		return r.addBlock("", node)
	case *ast.CodeSpan:
		return r.addSpan(node)
	}
	return nil
}

func (r *reader) place(offset int) Place {
	return Place{Heading: r.heading, Line: strings.Count(string(r.source[:offset]), "\n") + 1}
}

func (r *reader) addBlock(language string, node ast.Node) error {
	if node.Lines().Len() == 0 {
		return nil
	}
	block := Block{Place: r.place(node.Lines().At(0).Start), Language: language, Text: string(node.Lines().Value(r.source))}
	r.page.Blocks = append(r.page.Blocks, block)
	var comment []byte
	if html, isHTML := node.PreviousSibling().(*ast.HTMLBlock); isHTML {
		comment = html.Lines().Value(r.source)
	}
	return r.add(block.commands(), string(comment))
}

func (r *reader) addSpan(span *ast.CodeSpan) error {
	var content []byte
	for part := span.FirstChild(); part != nil; part = part.NextSibling() {
		content = append(content, part.(*ast.Text).Value(r.source)...)
	}
	line := strings.ReplaceAll(string(content), "\n", " ")
	if !startsWithProgram(line) {
		return nil
	}
	var comment []byte
	if html, isHTML := span.NextSibling().(*ast.RawHTML); isHTML {
		comment = html.Segments.Value(r.source)
	}
	command := Command{Place: r.place(span.FirstChild().(*ast.Text).Segment.Start), Text: line, Inline: true}
	return r.add([]Command{command}, string(comment))
}

func (r *reader) add(commands []Command, comment string) error {
	if len(commands) == 0 {
		return nil
	}
	if err := mark(commands, comment); err != nil {
		return fmt.Errorf("line %d: %w", commands[0].Line, err)
	}
	r.page.Commands = append(r.page.Commands, commands...)
	return nil
}
