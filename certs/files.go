package certs

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// The names in a Secret of type kubernetes.io/tls, and cert-manager's for the CA.
const (
	certificateFile = "tls.crt"
	keyFile         = "tls.key"
	bundleFile      = "ca.crt"
)

const reloadInterval = 500 * time.Millisecond

// Files serves tls.crt and tls.key from a folder. controller-runtime's watcher would keep a half-written chain permanently,
// and replace a valid certificate with an expired one.
type Files struct {
	dir     string
	current atomic.Pointer[tls.Certificate]
	// rootsChanged holds one signal at most.
	rootsChanged chan struct{}
}

// NewFiles fails unless the folder holds a matching pair.
func NewFiles(dir string) (*Files, error) {
	files := &Files{dir: dir, rootsChanged: make(chan struct{}, 1)}
	if _, err := files.reload(); err != nil {
		return nil, fmt.Errorf("%w: %s must hold a PEM certificate in %s and its own key in %s",
			err, dir, certificateFile, keyFile)
	}
	return files, nil
}

func (f *Files) reload() (changed bool, err error) {
	chain, chainErr := os.ReadFile(filepath.Join(f.dir, certificateFile))
	key, keyErr := os.ReadFile(filepath.Join(f.dir, keyFile))
	if err := errors.Join(chainErr, keyErr); err != nil {
		return false, err
	}
	next, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return false, err
	}
	if bytes.Count(chain, []byte("-----BEGIN CERTIFICATE")) != len(next.Certificate) {
		return false, errors.New("the certificate chain is cut short")
	}
	if last := f.current.Load(); last != nil {
		if slices.EqualFunc(last.Certificate, next.Certificate, bytes.Equal) {
			return false, nil
		}
		if err := validNow(&next); err != nil && validNow(last) == nil {
			return false, err
		}
	}
	f.current.Store(&next)
	return true, nil
}

// Start implements Source. A bad pair leaves the last good one in use.
func (f *Files) Start(ctx context.Context) error {
	var (
		lastFailure string
		lastRoots   []byte
	)
	wait.UntilWithContext(ctx, func(context.Context) {
		lastRoots = f.signalNewRoots(lastRoots)
		changed, err := f.reload()
		switch {
		case changed:
			lastFailure = ""
			slog.Info("certificate reloaded", "expires", f.current.Load().Leaf.NotAfter)
		case err != nil && err.Error() != lastFailure:
			lastFailure = err.Error()
			slog.Warn("keeping the last good certificate", "dir", f.dir, "error", lastFailure)
		}
	}, reloadInterval)
	return nil
}

// signalNewRoots returns the roots to compare with next time.
func (f *Files) signalNewRoots(last []byte) []byte {
	current, err := f.readRoots()
	if err != nil || bytes.Equal(current, last) {
		return last
	}
	select {
	case f.rootsChanged <- struct{}{}:
	default:
	}
	return current
}

// RootsChanged signals when the folder's ca.crt has changed. It has one receiver, and works while Start runs.
func (f *Files) RootsChanged() <-chan struct{} { return f.rootsChanged }

func (f *Files) readRoots() ([]byte, error) {
	bundle, err := os.ReadFile(filepath.Join(f.dir, bundleFile))
	if errors.Is(err, os.ErrNotExist) {
		// A self-signed certificate is its own root, and a chain usually ends in one.
		return os.ReadFile(filepath.Join(f.dir, certificateFile))
	}
	return bundle, err
}

// GetCertificate implements Source.
func (f *Files) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return f.current.Load(), nil
}

// Ready implements Source.
func (f *Files) Ready() error { return unexpired(f) }

// Trusting returns a caBundle that includes the folder's ca.crt. It removes no valid root, because replicas see a new file
// at different times and must not undo each other's writes.
func (f *Files) Trusting(bundle []byte) ([]byte, error) {
	own, err := f.readRoots()
	if err != nil {
		return nil, err
	}
	known := parseRoots(bundle)
	all := known.with(parseRoots(own)...)
	if len(all) == len(known) {
		return bundle, nil
	}
	return all.validAt(time.Now()).encode(), nil
}
