package manifest

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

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
