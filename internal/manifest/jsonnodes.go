package manifest

import (
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	yamlnodes "go.yaml.in/yaml/v3"
)

// jsonNodes gives JSON the same tree as YAML. YAML parsers trip over some JSON: "\/", surrogate pairs, tabs.
func (d *Document) jsonNodes() (*node, error) {
	decoder := jsontext.NewDecoder(strings.NewReader(d.text), jsontext.AllowDuplicateNames(true))
	r := jsonReader{text: d.text, decoder: decoder, line: 1, column: 1}
	return r.value()
}

type jsonReader struct {
	text             string
	decoder          *jsontext.Decoder
	at, line, column int
}

func (r *jsonReader) value() (*node, error) {
	fromToken := strings.TrimLeft(r.text[r.decoder.InputOffset():], " \t\r\n,:")
	r.advanceTo(len(r.text) - len(fromToken))
	token, err := r.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &node{Kind: yamlnodes.ScalarNode, Line: r.line, Column: r.column}
	switch token.Kind() {
	case '{':
		n.Kind = yamlnodes.MappingNode
	case '[':
		n.Kind = yamlnodes.SequenceNode
	case '"':
		n.Style, n.Value = yamlnodes.DoubleQuotedStyle, token.String()
		return n, nil
	default:
		n.Value = token.String()
		return n, nil
	}
	n.Style = yamlnodes.FlowStyle
	for next := r.decoder.PeekKind(); next != '}' && next != ']'; next = r.decoder.PeekKind() {
		child, err := r.value()
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, child)
	}
	_, err = r.decoder.ReadToken()
	return n, err
}

func (r *jsonReader) advanceTo(offset int) {
	for r.at < offset {
		if width := lineBreakAt(r.text[r.at:]); width > 0 {
			r.at, r.line, r.column = r.at+width, r.line+1, 1
			continue
		}
		_, width := utf8.DecodeRuneInString(r.text[r.at:])
		r.at, r.column = r.at+width, r.column+1
	}
}
