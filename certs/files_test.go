package certs

import (
	"bytes"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A CA serves as well as a leaf here.
func pairAt(now time.Time) (certificate, key []byte) {
	certificate, key, err := must(newCA(now, time.Hour)).encode()
	return must(certificate, err), key
}

func writePair(t *testing.T, dir string, certificate, key []byte) {
	for name, data := range map[string][]byte{certificateFile: certificate, keyFile: key} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFilesKeepTheLastGoodPair(t *testing.T) {
	dir := t.TempDir()
	first, firstKey := pairAt(time.Now())
	next, nextKey := pairAt(time.Now())
	expired, expiredKey := pairAt(time.Now().Add(-2 * time.Hour))
	writePair(t, dir, first, firstKey)
	files := must(NewFiles(dir))
	serving := func() []byte { return roots([]*x509.Certificate{must(files.GetCertificate(nil)).Leaf}).encode() }

	for name, pair := range map[string][2][]byte{
		"junk": {[]byte("junk"), nextKey}, "empty": {}, "the old key": {next, firstKey}, "half a certificate": {next[:100], nextKey},
		"half a chain": {append(bytes.Clone(next), first[:100]...), nextKey}, "expired": {expired, expiredKey},
	} {
		writePair(t, dir, pair[0], pair[1])
		_, err := files.reload()
		if err == nil || !bytes.Equal(serving(), first) || files.Ready() != nil {
			t.Errorf("%s: reload says %v, and readiness %v", name, err, files.Ready())
		}
	}
	writePair(t, dir, next, nextKey)
	changed, err := files.reload()
	if !changed || !bytes.Equal(serving(), next) {
		t.Errorf("a good pair was not taken: %v", err)
	}
}

func TestFilesAtStart(t *testing.T) {
	dir := t.TempDir()
	expired, expiredKey := pairAt(time.Now().Add(-2 * time.Hour))
	_, otherKey := pairAt(time.Now())
	writePair(t, dir, expired, otherKey)
	if _, err := NewFiles(dir); err == nil || !strings.Contains(err.Error(), "does not match") {
		t.Errorf("a mismatched key gives %v", err)
	}
	writePair(t, dir, expired, expiredKey)
	if err := must(NewFiles(dir)).Ready(); err == nil || !strings.Contains(err.Error(), "expired") {
		t.Errorf("an expired certificate gives %v", err)
	}
}

func TestTrustingOnlyAdds(t *testing.T) {
	dir := t.TempDir()
	own, key := pairAt(time.Now())
	other, _ := pairAt(time.Now())
	writePair(t, dir, own, key)
	files := must(NewFiles(dir))
	both := must(files.Trusting(other))
	if !bytes.Contains(both, own) || !bytes.Contains(both, other) || !bytes.Equal(must(files.Trusting(both)), both) {
		t.Errorf("got %s", both)
	}
}

func TestNewRootsAreSignalledOnce(t *testing.T) {
	dir := t.TempDir()
	own, key := pairAt(time.Now())
	writePair(t, dir, own, key)
	files := must(NewFiles(dir))
	synctest.Test(t, func(t *testing.T) {
		go func() { _ = files.Start(t.Context()) }()
		expectSignal := func(what string, want bool) {
			t.Helper()
			time.Sleep(3 * reloadInterval)
			got := len(files.RootsChanged()) > 0
			if got {
				<-files.RootsChanged()
			}
			if got != want {
				t.Errorf("%s: signalled is %t", what, got)
			}
		}
		expectSignal("the start", true)
		expectSignal("no change", false)
		other, _ := pairAt(time.Now())
		if err := os.WriteFile(filepath.Join(dir, bundleFile), other, 0o600); err != nil {
			t.Fatal(err)
		}
		expectSignal("a new ca.crt beside the same pair", true)
	})
}
