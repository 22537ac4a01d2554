// Package certs provides the webhook's serving certificate: from files, which is also how cert-manager delivers one, from a
// self-managed CA, or generated for one run.
package certs

import (
	"context"
	"crypto/tls"
	"fmt"
	"time"
)

// Source keeps a serving certificate current.
type Source interface {
	// Start renews or reloads the certificate until ctx ends.
	Start(ctx context.Context) error
	// GetCertificate is the callback of tls.Config. The certificate has its Leaf set.
	GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error)
	// Ready returns why the API server would not accept the certificate, or nil.
	Ready() error
}

func unexpired(source Source) error {
	certificate, err := source.GetCertificate(nil)
	if err != nil {
		return fmt.Errorf("no serving certificate yet: %w", err)
	}
	return validNow(certificate)
}

func validNow(certificate *tls.Certificate) error {
	now, leaf := time.Now(), certificate.Leaf
	switch {
	case now.After(leaf.NotAfter):
		return fmt.Errorf("the serving certificate expired at %s", leaf.NotAfter.Format(time.RFC3339))
	case now.Before(leaf.NotBefore):
		return fmt.Errorf("the serving certificate is not valid before %s", leaf.NotBefore.Format(time.RFC3339))
	}
	return nil
}
