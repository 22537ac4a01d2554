//go:build node

package node

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const jaasFile = `Server { org.apache.zookeeper.server.auth.DigestLoginModule required user_trial="trial"; };
QuorumServer { org.apache.zookeeper.server.auth.DigestLoginModule required user_trial="trial"; };
QuorumLearner { org.apache.zookeeper.server.auth.DigestLoginModule required username="trial" password="trial"; };
`

// createFiles makes the Secret "files", which a manifest can mount for its key.pem, trust.pem and jaas.conf.
func createFiles(ctx context.Context) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "member"}, NotAfter: time.Now().Add(24 * time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	keyPEM := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey}))
	certificatePEM := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
	return kube.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "files"},
		StringData: map[string]string{"key.pem": keyPEM + certificatePEM, "trust.pem": certificatePEM, "jaas.conf": jaasFile},
	})
}
