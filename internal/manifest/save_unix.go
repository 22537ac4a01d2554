//go:build unix

package manifest

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

func replaceFile(path string, data []byte, old fs.FileInfo) error {
	// Beside the old file, the new one gets the same inherited access rights.
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithStaticPermissions(old.Mode().Perm()))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	owner := old.Sys().(*syscall.Stat_t)
	if pending.Chown(int(owner.Uid), int(owner.Gid)) != nil {
		// Only root can give a file away. Anyone else keeps its owner by writing in place.
		return os.WriteFile(path, data, old.Mode().Perm())
	}
	if _, err := pending.Write(data); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
