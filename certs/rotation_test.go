package certs

import (
	"crypto/x509"
	"errors"
	"maps"
	"slices"
	"testing"
	"time"
)

func TestRotationIsStaged(t *testing.T) {
	l, now := DefaultLifetimes, time.Now()
	keys := must(recoverKeyring(now, l, nil, nil))
	first := keys.current.certificate
	step := func(what string, after time.Duration, settled bool, trusted int, firstSigns bool) {
		t.Helper()
		now = now.Add(after)
		// Every step goes through the Secret's format, as it does between replicas.
		keys = must(parseKeyring(must(must(keys.advance(now, l, settled)).encode())))
		if len(keys.trusted()) != trusted || keys.current.certificate.Equal(first) != firstSigns {
			t.Fatalf("%s: %d roots, and the first signs: %t", what, len(keys.trusted()), !firstSigns)
		}
	}
	step("early on", l.CA/2, true, 1, true)
	step("both are published", l.CA/5, true, 2, true)
	step("no switch until they are trusted", time.Hour, false, 2, true)
	step("the switch", 0, true, 2, false)
	step("old leaves are still valid", l.Leaf, true, 2, false)
	step("the old root goes", time.Hour, true, 1, false)
	keys = must(keys.advance(now.Add(2*l.CA), l, false))
	if !keys.current.usableAt(now.Add(2 * l.CA)) {
		t.Error("a CA that expired while no replica ran was kept")
	}
}

func TestLeavesAreBackdated(t *testing.T) {
	now := time.Now()
	root := must(newCA(now, DefaultLifetimes.CA))
	leaf := must(root.sign(&x509.Certificate{PublicKey: root.key.Public(), DNSNames: []string{"a"}}, now, DefaultLifetimes.Leaf))
	pool := x509.NewCertPool()
	pool.AddCert(root.certificate)
	if _, err := leaf.Verify(x509.VerifyOptions{Roots: pool, CurrentTime: now.Add(-50 * time.Minute)}); err != nil {
		t.Errorf("a clock that runs behind refuses it: %v", err)
	}
}

func TestRecoveryKeepsWhatIsTrusted(t *testing.T) {
	now := time.Now()
	old := must(newCA(now, time.Hour))
	if keys := must(recoverKeyring(now, DefaultLifetimes, old, nil)); keys.current != old || keys.next == nil {
		t.Error("a replica that has the key should go on with it, and rotate")
	}
	if keys := must(recoverKeyring(now, DefaultLifetimes, nil, roots{old.certificate})); !keys.trusted().has(old.certificate) {
		t.Error("a new replica should keep trusting the leaves of the others")
	}
}

// These names are in users' clusters: a later release must go on reading them.
func TestSecretFormat(t *testing.T) {
	now := time.Now()
	signer, retired := must(newCA(now, time.Hour)), must(newCA(now, time.Hour))
	keys := must(recoverKeyring(now, DefaultLifetimes, signer, roots{retired.certificate}))
	data := must(keys.encode())
	want := []string{"ca.crt", "format", "next.crt", "next.key", "retired-until", "retired.crt", "tls.crt", "tls.key"}
	if got := slices.Sorted(maps.Keys(data)); !slices.Equal(got, want) || string(data["format"]) != "1" {
		t.Errorf("got %q", got)
	}
	data["format"] = []byte("2")
	if _, err := parseKeyring(data); !errors.Is(err, errNewerFormat) {
		t.Errorf("a later format gives %v", err)
	}
}
