package certs

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"slices"
	"time"

	"github.com/cert-manager/cert-manager/pkg/util/pki"
)

// ca is a root certificate with its key.
type ca struct {
	certificate *x509.Certificate
	key         crypto.Signer
}

// Backdating covers clocks that run behind. It stays below the lifetime, because
// renewal is due at two thirds of the whole validity.
func validity(now time.Time, lifetime time.Duration) (notBefore, notAfter time.Time) {
	return now.Add(-min(time.Hour, lifetime/4)), now.Add(lifetime)
}

func newCA(now time.Time, lifetime time.Duration) (*ca, error) {
	key, err := pki.GenerateECPrivateKey(pki.ECCurve256)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "zookeeper-webhook CA " + now.UTC().Format(time.RFC3339)},
		IsCA:    true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	template.NotBefore, template.NotAfter = validity(now, lifetime)
	_, certificate, err := pki.SignCertificate(template, template, key.Public(), key)
	return &ca{certificate, key}, err
}

func parseCA(certificatePEM, keyPEM []byte) (*ca, error) {
	certificate, err := pki.DecodeX509CertificateBytes(certificatePEM)
	if err != nil {
		return nil, err
	}
	key, err := pki.DecodePrivateKeyBytes(keyPEM)
	if err != nil {
		return nil, err
	}
	matches, err := pki.PublicKeyMatchesCertificate(key.Public(), certificate)
	if err != nil || !matches || !certificate.IsCA {
		return nil, errors.New("the certificate is not a CA, or the key does not match it")
	}
	return &ca{certificate, key}, nil
}

func (c *ca) encode() (certificatePEM, keyPEM []byte, err error) {
	keyPEM, err = pki.EncodePKCS8PrivateKey(c.key)
	return roots{c.certificate}.encode(), keyPEM, err
}

func (c *ca) sign(template *x509.Certificate, now time.Time, lifetime time.Duration) (*x509.Certificate, error) {
	template.NotBefore, template.NotAfter = validity(now, lifetime)
	_, leaf, err := pki.SignCertificate(template, c.certificate, template.PublicKey, c.key)
	return leaf, err
}

func (c *ca) usableAt(now time.Time) bool { return c != nil && now.Before(c.certificate.NotAfter) }

func (c *ca) rotationDue() time.Time {
	return c.certificate.NotAfter.Add(-c.certificate.NotAfter.Sub(c.certificate.NotBefore) / 3)
}

// roots is a caBundle.
type roots []*x509.Certificate

// parseRoots skips all that is not a certificate.
func parseRoots(bundle []byte) (parsed roots) {
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err == nil {
			parsed = parsed.with(certificate)
		}
	}
	return parsed
}

func (r roots) has(certificate *x509.Certificate) bool {
	return slices.ContainsFunc(r, certificate.Equal)
}

func (r roots) with(others ...*x509.Certificate) roots {
	all := slices.Clone(r)
	for _, other := range others {
		if !all.has(other) {
			all = append(all, other)
		}
	}
	return all
}

func (r roots) validAt(now time.Time) roots {
	return slices.DeleteFunc(slices.Clone(r), func(c *x509.Certificate) bool { return now.After(c.NotAfter) })
}

// encode sorts the certificates, so that a different order never causes a write.
func (r roots) encode() (bundle []byte) {
	sorted := slices.SortedFunc(slices.Values(r), func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) })
	for _, certificate := range sorted {
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})...)
	}
	return bundle
}
