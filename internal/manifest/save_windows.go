package manifest

import (
	"io/fs"
	"os"
)

func replaceFile(path string, data []byte, old fs.FileInfo) error {
	return os.WriteFile(path, data, old.Mode().Perm())
}
