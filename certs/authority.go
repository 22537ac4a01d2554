package certs

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"log/slog"
	"maps"
	"sync/atomic"
	"time"

	cmauthority "github.com/cert-manager/cert-manager/pkg/server/tls/authority"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
)

const conflictRetry = 200 * time.Millisecond

// authority does the job of cert-manager's Authority, and rotates the CA in stages. Replicas elect no leader: every
// write is conditional, and a replica that loses a race reads the winner's result.
type authority struct {
	Options
	secrets corev1client.SecretInterface
	objects dynamic.Interface
	watcher metadata.Interface

	signer   atomic.Pointer[ca]
	bundle   atomic.Pointer[[]byte]
	injected atomic.Bool
	rotated  atomic.Pointer[chan<- struct{}]

	// The bundle that all targets carry, and since when. Only Run's goroutine uses these.
	published      []byte
	publishedSince time.Time
}

func (a *authority) Run(ctx context.Context) error {
	secret := kube.Object{Resource: corev1.SchemeGroupVersion.WithResource("secrets"), Namespace: a.Namespace, Name: a.Secret}
	kube.Follower{Name: "keeping the CA", Watcher: a.watcher, Objects: append(a.targets(), secret), Task: a.keep}.Run(ctx)
	return nil
}

func (a *authority) keep(ctx context.Context) (again time.Duration, err error) {
	err = a.reconcile(ctx, time.Now())
	if apierrors.IsConflict(err) {
		return conflictRetry, nil
	}
	return a.Lifetimes.settle(), err
}

func (a *authority) WatchRotation(rotated chan<- struct{}) { a.rotated.Store(&rotated) }

func (a *authority) StopWatchingRotation(chan<- struct{}) { a.rotated.Store(nil) }

func (a *authority) Sign(template *x509.Certificate) (*x509.Certificate, error) {
	signer, now := a.signer.Load(), time.Now()
	if !signer.usableAt(now) {
		return nil, cmauthority.ErrCertificateNotAvailable
	}
	return signer.sign(template, now, a.Lifetimes.Leaf)
}

func (a *authority) reconcile(ctx context.Context, now time.Time) error {
	// Targets are read before the Secret, so that a replica never overwrites a newer bundle with an older.
	targets, err := readTargets(ctx, a.objects, a.Options)
	if err != nil {
		return err
	}
	keys, err := a.syncSecret(ctx, now, targets)
	if err != nil {
		return err
	}
	bundle := keys.trusted().encode()
	a.bundle.Store(&bundle)
	for _, t := range targets {
		if !t.carries(bundle) {
			a.published = nil
			if err := t.inject(ctx, a.objects, bundle); err != nil {
				return err
			}
		}
	}
	if !bytes.Equal(a.published, bundle) {
		a.published, a.publishedSince = bundle, time.Now()
	}
	if !a.signer.Load().usableAt(now) || a.settled(keys, targets, now) {
		a.signWith(keys.current)
	}
	if len(targets) > 0 {
		a.injected.Store(true)
	}
	for _, t := range targets {
		if err := t.disown(ctx, a.objects); err != nil {
			return err
		}
	}
	return nil
}

// settled reports whether the API server has had time to load every root of the keyring.
func (a *authority) settled(keys keyring, targets []*target, now time.Time) bool {
	for _, t := range targets {
		if !t.carries(a.published) {
			return false
		}
	}
	return bytes.Equal(a.published, keys.trusted().encode()) && now.Sub(a.publishedSince) >= a.Lifetimes.settle()
}

func (a *authority) signWith(next *ca) {
	last := a.signer.Swap(next)
	if last == nil || last.certificate.Equal(next.certificate) {
		return
	}
	slog.Info("signing with a new CA", "expires", next.certificate.NotAfter)
	if rotated := a.rotated.Load(); rotated != nil {
		select {
		case *rotated <- struct{}{}:
		default:
		}
	}
}

func (a *authority) syncSecret(ctx context.Context, now time.Time, targets []*target) (keyring, error) {
	secret, err := a.secrets.Get(ctx, a.Secret, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		// RBAC can limit an apply to one name, but not a create. The apply is empty, so it overwrites no keys.
		empty := corev1apply.Secret(a.Secret, a.Namespace)
		secret, err = a.secrets.Apply(ctx, empty, metav1.ApplyOptions{FieldManager: kube.FieldManager})
	}
	if err != nil {
		return keyring{}, err
	}
	keys, err := a.nextKeyring(secret.Data, now, targets)
	if err != nil {
		return keys, err
	}
	data, err := keys.encode()
	if err != nil || maps.EqualFunc(data, secret.Data, bytes.Equal) {
		return keys, err
	}
	secret.Data = data
	_, err = a.secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: kube.FieldManager})
	return keys, err
}

func (a *authority) nextKeyring(stored map[string][]byte, now time.Time, targets []*target) (keyring, error) {
	signer := a.signer.Load()
	keys, err := parseKeyring(stored)
	switch {
	case errors.Is(err, errNewerFormat):
		return keys, err
	case err != nil:
		if len(stored) > 0 {
			slog.Warn("replacing the damaged CA", "secret", a.Secret, "error", err.Error())
		}
		return recoverKeyring(now, a.Lifetimes, signer, injectedRoots(targets))
	case signer.usableAt(now) && !keys.trusted().has(signer.certificate):
		// Someone has stored another CA, for example from a backup, while this replica serves a leaf of the old CA.
		keys.retire(now, a.Lifetimes, signer)
	}
	return keys.advance(now, a.Lifetimes, a.settled(keys, targets, now))
}
