package certs

import (
	"errors"
	"fmt"
	"time"
)

// The Secret's keys beyond those of a TLS Secret. docs/operations.md describes the format.
const (
	formatKey          = "format"
	nextCertificateKey = "next.crt"
	nextKeyKey         = "next.key"
	retiredKey         = "retired.crt"
	retiredUntilKey    = "retired-until"

	currentFormat = "1"
)

// errNewerFormat keeps a rollback from destroying what a later release wrote.
var errNewerFormat = errors.New("a newer release wrote the Secret: upgrade, or delete the Secret to start with a new CA")

// keyring holds the CAs that the replicas share. A root starts as next, signs as current, and stays trusted as retired until
// its last leaf has expired.
type keyring struct {
	current, next *ca
	retired       roots
	retiredUntil  time.Time
}

func parseKeyring(data map[string][]byte) (k keyring, err error) {
	if format := string(data[formatKey]); isLaterFormat(format) {
		return k, fmt.Errorf("format %s: %w", format, errNewerFormat)
	}
	k.current, err = parseCA(data[certificateFile], data[keyFile])
	if err != nil {
		return k, err
	}
	// If the other keys are damaged, the rotation only starts again.
	k.next, _ = parseCA(data[nextCertificateKey], data[nextKeyKey])
	k.retired = parseRoots(data[retiredKey])
	k.retiredUntil, _ = time.Parse(time.RFC3339, string(data[retiredUntilKey]))
	return k, nil
}

func isLaterFormat(format string) bool {
	return len(format) == 1 && format > currentFormat && format <= "9"
}

func (k keyring) encode() (data map[string][]byte, err error) {
	data = map[string][]byte{formatKey: []byte(currentFormat), bundleFile: k.trusted().encode()}
	data[certificateFile], data[keyFile], err = k.current.encode()
	if err != nil {
		return nil, err
	}
	if len(k.retired) > 0 {
		data[retiredKey] = k.retired.encode()
		data[retiredUntilKey] = []byte(k.retiredUntil.UTC().Format(time.RFC3339))
	}
	if k.next != nil {
		data[nextCertificateKey], data[nextKeyKey], err = k.next.encode()
	}
	return data, err
}

func (k keyring) trusted() roots {
	all := k.retired.with(k.current.certificate)
	if k.next != nil {
		all = all.with(k.next.certificate)
	}
	return all
}

// Lifetimes sets the pace of renewal and rotation.
type Lifetimes struct{ CA, Leaf time.Duration }

// DefaultLifetimes are those that cert-manager's own webhook uses.
var DefaultLifetimes = Lifetimes{CA: 365 * 24 * time.Hour, Leaf: 7 * 24 * time.Hour}

const shortestLeaf = 3 * time.Second

// Check refuses lifetimes that leave no room for a staged rotation.
func (l Lifetimes) Check() error {
	if l.Leaf < shortestLeaf || l.CA < 5*l.Leaf {
		return fmt.Errorf("a certificate must last at least %s, and its CA at least five times as long", shortestLeaf)
	}
	return nil
}

// settle is the time that every API server gets to load a new caBundle.
func (l Lifetimes) settle() time.Duration { return min(l.Leaf/4, time.Minute) }

func (k *keyring) retire(now time.Time, l Lifetimes, old ...*ca) {
	for _, c := range old {
		k.retired = k.retired.with(c.certificate)
	}
	k.retiredUntil = now.Add(l.Leaf + 2*l.settle())
}

// advance takes the next step of a rotation, if one is due. settled means that the API server trusts all roots of k.
func (k keyring) advance(now time.Time, l Lifetimes, settled bool) (_ keyring, err error) {
	if len(k.retired) > 0 && now.After(k.retiredUntil) {
		k.retired, settled = nil, false
	}
	if !k.next.usableAt(now) {
		k.next = nil
	}
	switch {
	case !k.current.usableAt(now) && k.next == nil:
		k.current, err = newCA(now, l.CA)
	case !k.current.usableAt(now):
		k.current, k.next = k.next, nil
	case k.next != nil && settled:
		k.retire(now, l, k.current)
		k.current, k.next = k.next, nil
	case k.next == nil && now.After(k.current.rotationDue()):
		k.next, err = newCA(now, l.CA)
	}
	return k, err
}

// recoverKeyring replaces a lost Secret. A replica that still has the key keeps using it and starts a rotation, since
// someone may have deleted the Secret to force one. The injected roots stay trusted while other replicas catch up.
func recoverKeyring(now time.Time, l Lifetimes, signer *ca, injected roots) (k keyring, err error) {
	fresh, err := newCA(now, l.CA)
	if err != nil {
		return k, err
	}
	k = keyring{current: fresh, retired: injected.validAt(now)}
	if signer.usableAt(now) {
		k.current, k.next = signer, fresh
	}
	k.retire(now, l)
	return k, nil
}
