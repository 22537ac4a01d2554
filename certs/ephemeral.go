package certs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"time"

	"github.com/cert-manager/cert-manager/pkg/util/pki"
)

const ephemeralLifetime = 365 * 24 * time.Hour

// Ephemeral is a certificate and its CA that live only in this process.
type Ephemeral struct {
	certificate tls.Certificate
	bundle      []byte
}

// NewEphemeral makes a certificate for host names and IP addresses.
func NewEphemeral(hosts ...string) (*Ephemeral, error) {
	root, err := newCA(time.Now(), ephemeralLifetime)
	if err != nil {
		return nil, err
	}
	key, err := pki.GenerateECPrivateKey(pki.ECCurve256)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		PublicKey:   key.Public(),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if address := net.ParseIP(host); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	leaf, err := root.sign(template, time.Now(), ephemeralLifetime)
	if err != nil {
		return nil, err
	}
	return &Ephemeral{
		certificate: tls.Certificate{Certificate: [][]byte{leaf.Raw}, PrivateKey: key, Leaf: leaf},
		bundle:      roots{root.certificate}.encode(),
	}, nil
}

// CABundle returns the root as PEM.
func (e *Ephemeral) CABundle() []byte { return e.bundle }

// Start implements Source.
func (e *Ephemeral) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

// GetCertificate implements Source.
func (e *Ephemeral) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return &e.certificate, nil
}

// Ready implements Source.
func (e *Ephemeral) Ready() error { return unexpired(e) }
