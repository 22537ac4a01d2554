// Package rawjson reads JSON without decoding it. Values stay slices of the
// input, so nothing is copied, rounded or respelled.
package rawjson

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Scanner walks one JSON document from front to back.
type Scanner struct {
	data    []byte
	buffer  bytes.Buffer
	decoder jsontext.Decoder
}

// Name is an object member's name, and where its quoted form lies in the input.
type Name struct {
	Text       []byte
	Start, End int
}

var (
	scanners = sync.Pool{New: func() any { return new(Scanner) }}
	// Kubernetes' own decoder accepts duplicate names and invalid UTF-8 too, and checking for them costs time.
	lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
)

// Scan hands read a scanner at the start of data. read must consume exactly one value.
func Scan(data []byte, read func(*Scanner) error) error {
	s := scanners.Get().(*Scanner)
	s.reset(data)
	defer func() {
		s.reset(nil)
		scanners.Put(s)
	}()
	if err := read(s); err != nil {
		return err
	}
	if len(bytes.TrimLeft(data[s.Offset():], " \t\r\n")) > 0 {
		return errors.New("unexpected data after the JSON value")
	}
	return nil
}

// The decoder reads a bytes.Buffer in place.
func (s *Scanner) reset(data []byte) {
	s.data = data
	s.buffer = *bytes.NewBuffer(data)
	s.decoder.Reset(&s.buffer, lenient...)
}

// Offset is the position just after what was last read.
func (s *Scanner) Offset() int { return int(s.decoder.InputOffset()) }

// NextOffset is the position at which the next value starts.
func (s *Scanner) NextOffset() int {
	return len(s.data) - len(bytes.TrimLeft(s.data[s.Offset():], " \t\r\n,:"))
}

// Peek returns the kind of the next value.
func (s *Scanner) Peek() jsontext.Kind { return s.decoder.PeekKind() }

// Value consumes the next value.
func (s *Scanner) Value() (jsontext.Value, error) {
	value, err := s.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	end := s.Offset()
	return s.data[end-len(value) : end : end], nil
}

// Skip consumes the next value and discards it.
func (s *Scanner) Skip() error {
	_, err := s.decoder.ReadValue()
	return err
}

// String consumes a string. Null reads as empty.
func (s *Scanner) String() (string, error) {
	if s.Peek() == 'n' {
		return "", s.Skip()
	}
	if err := s.expect('"', "a string"); err != nil {
		return "", err
	}
	value, err := s.Value()
	return String(value), err
}

// Object consumes an object. member must consume each member's value.
func (s *Scanner) Object(member func(Name) error) error {
	return s.container('{', '}', "an object", func() error {
		quoted, err := s.Value()
		if err != nil {
			return err
		}
		end := s.Offset()
		return member(Name{Text: unquote(quoted), Start: end - len(quoted), End: end})
	})
}

// Array consumes an array. element must consume each element.
func (s *Scanner) Array(element func() error) error {
	return s.container('[', ']', "an array", element)
}

func (s *Scanner) container(opening, closing jsontext.Kind, what string, next func() error) error {
	if err := s.expect(opening, what); err != nil {
		return err
	}
	if _, err := s.decoder.ReadToken(); err != nil {
		return err
	}
	for s.Peek() != closing {
		if err := next(); err != nil {
			return err
		}
	}
	_, err := s.decoder.ReadToken()
	return err
}

func (s *Scanner) expect(kind jsontext.Kind, what string) error {
	if s.Peek() == kind {
		return nil
	}
	if err := s.Skip(); err != nil {
		return err
	}
	if at := s.decoder.StackPointer(); at != "" {
		return fmt.Errorf("%.100q must be %s", at, what)
	}
	return fmt.Errorf("the document must be %s", what)
}

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	// The only possible error is invalid UTF-8, which is replaced as Kubernetes does.
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return text
}
