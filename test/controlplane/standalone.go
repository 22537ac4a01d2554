package controlplane

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/zookeeper-webhook/zookeeper-webhook/certs"
)

// WriteCertificate fills a folder for --cert-dir, and returns the CA.
func WriteCertificate(dir string, hosts ...string) (bundle []byte, err error) {
	source, err := certs.NewEphemeral(append(hosts, "127.0.0.1")...)
	if err != nil {
		return nil, err
	}
	certificate, err := source.GetCertificate(nil)
	if err != nil {
		return nil, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{
		"ca.crt":  source.CABundle(),
		"tls.crt": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		"tls.key": pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return nil, err
		}
	}
	return source.CABundle(), nil
}

// Caller calls a webhook as the API server calls a Service: over TLS and HTTP/1.1.
type Caller struct {
	*http.Client
	TLS *tls.Config
}

// NewCaller trusts only bundle.
func NewCaller(bundle []byte) Caller {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(bundle)
	return Caller{&http.Client{Transport: &http.Transport{TLSClientConfig: config, MaxIdleConnsPerHost: 64}}, config}
}

// Call posts a review to one hook, and copies the answer.
func (c Caller) Call(server *Server, hook string, review []byte, answer io.Writer) (status int, err error) {
	response, err := c.Post("https://"+server.Address+"/"+hook, "application/json", bytes.NewReader(review))
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	_, err = io.Copy(answer, response.Body)
	return response.StatusCode, err
}
