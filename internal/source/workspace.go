package source

import (
	"errors"
	"os"
	"sync"
)

// Workspace is the one temporary folder of a run. It holds the copies that kustomize and Helm read, which may have
// passwords. The zero value is ready, and makes the folder when it is first needed. Goroutines may share it.
type Workspace struct {
	mutex    sync.Mutex
	root     string
	isClosed bool
}

// newFolder makes an empty folder in the workspace.
func (w *Workspace) newFolder() (_ string, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.isClosed {
		return "", errors.New("the run has ended")
	}
	if w.root == "" {
		if w.root, err = os.MkdirTemp("", "zookeeper-webhook-"); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(w.root, "")
}

// fill returns the real path of a new folder, into which write has put files.
func (w *Workspace) fill(write func(*os.Root) error) (string, error) {
	folder, err := w.newFolder()
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return "", err
	}
	defer func() { _ = root.Close() }()
	return RealPath(folder), write(root)
}

// Close removes the workspace's folder with all its content.
func (w *Workspace) Close() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.isClosed = true
	return os.RemoveAll(w.root)
}
