// Package manifest reads and edits the files that people give to kubectl.
package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
)

const (
	// Stdin is the path that stands for standard input.
	Stdin = "-"

	maxFileSize = 64 << 20
	// This is enough for a dump of the 5,000 nodes that Kubernetes supports, with a volume for each of its 150,000 pods.
	maxDumpSize   = 512 << 20
	byteOrderMark = "\uFEFF"
)

// File is the text of one input, in UTF-8.
type File struct {
	Path    string
	IsStdin bool
	// Namespace is where its objects go if they name none, and Deployer what applies them. Either may be unknown.
	Namespace string
	Deployer  tools.Deployer
	// Origin is nil unless the text was rendered.
	Origin *Origin

	// isDump is set for a file that is never edited, and may hold all objects of a Kubernetes cluster in one list.
	isDump bool
	text   string
	// savedAs writes the text back as it came.
	savedAs encoding.Encoding
}

// New returns a file with a text that was not read from one.
func New(path, text string) *File { return &File{Path: path, text: text, savedAs: encoding.Nop} }

// Open reads one file, or stdin. Even with an error it returns a File that has the path.
func Open(path string, stdin io.Reader) (*File, error) {
	if path == Stdin {
		return Read(Stdin, stdin, false)
	}
	return open(path, false)
}

func open(path string, isDump bool) (*File, error) {
	opened, err := os.Open(path)
	if err != nil {
		return &File{Path: path}, WithoutPath(err)
	}
	defer func() { _ = opened.Close() }()
	// Without a buffer, a typical manifest would take five read calls.
	return Read(path, bufio.NewReader(opened), isDump)
}

// WithoutPath drops the path from an error of the file system.
func WithoutPath(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot read it: %w", cause.Err)
	}
	return err
}

// Read takes in UTF-8, or the UTF-16 that Windows PowerShell writes. A dump may be larger, and cannot be edited.
func Read(path string, from io.Reader, isDump bool) (*File, error) {
	file, limit := &File{Path: path, isDump: isDump}, maxFileSize
	if isDump {
		limit = maxDumpSize
	}
	data, err := io.ReadAll(io.LimitReader(from, int64(limit)+1))
	if err != nil {
		return file, WithoutPath(err)
	}
	if len(data) > limit {
		// The caller uses the start of the file to decide whether the file is about ZooKeeper.
		file.text = string(data)
		return file, fmt.Errorf("the file is larger than %d MiB: split it", limit>>20)
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return file, err
	}
	file.text, file.savedAs = string(decoded), encoderFor(data)
	if at := firstNonText(file.text); at >= 0 {
		line := 1 + strings.Count(file.text[:at], "\n")
		return file, &Problem{Line: line, Message: "this is not UTF-8, nor UTF-16 with a byte order mark: save the file as UTF-8"}
	}
	return file, nil
}

func firstNonText(text string) int {
	for at, c := range text {
		if c == 0 || c == utf8.RuneError && !strings.HasPrefix(text[at:], string(utf8.RuneError)) {
			return at
		}
	}
	return -1
}

// Text returns the file as UTF-8, without a byte order mark.
func (f *File) Text() string { return f.text }

// Problem is why a file, or one document in it, cannot be read.
type Problem struct {
	// Line is 0 if the problem has no place.
	Line int
	// Excerpt is what may be shown of that line.
	Excerpt string
	Message string
}

func (p *Problem) Error() string { return p.Message }

// Describe prefixes an error with the file's name and the line.
func (f *File) Describe(err error) error {
	if problem, ok := errors.AsType[*Problem](err); ok && problem.Line > 0 {
		return fmt.Errorf("%s:%d: %w", f.Path, problem.Line, err)
	}
	return fmt.Errorf("%s: %w", f.Path, err)
}

// encoderFor returns the encoding whose byte order mark data starts with.
func encoderFor(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte(byteOrderMark)):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}

// Bytes returns the file in the encoding that it came in.
func (f *File) Bytes() ([]byte, error) { return f.savedAs.NewEncoder().Bytes([]byte(f.text)) }

// Save replaces the file atomically, except on Windows, which cannot. It keeps
// the file's mode and owner, and writes through a symbolic link.
func (f *File) Save() error {
	data, err := f.Bytes()
	if err != nil {
		return err
	}
	info, err := os.Stat(f.Path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is a pipe or a device, not a file")
	}
	path, err := filepath.EvalSymlinks(f.Path)
	if err != nil {
		return err
	}
	return replaceFile(path, data, info)
}
