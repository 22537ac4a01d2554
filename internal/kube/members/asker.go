// Package members queries the members of an ensemble by port-forward through the API server. Only commands use the package,
// with their user's permissions.
package members

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// Asker implements ensemble.Source.
type Asker struct {
	// Timeout is how long a member has for all its answers. Pause is the time between two samples.
	Timeout, Pause time.Duration

	config *rest.Config
	core   *coreclient.CoreV1Client

	mutex sync.Mutex
	// forbidden has the namespaces in which the user may not forward a port, so that each is tried only once.
	forbidden sets.Set[string]
	// unseen has the first reason for each thing that could not be read.
	unseen map[string]string
	// failure is the first error in listing pods, other than a missing permission.
	failure error
}

// NewAsker makes no request yet.
func NewAsker(config *rest.Config) (*Asker, error) {
	core, err := coreclient.NewForConfig(config)
	return &Asker{
		Timeout: max(4*time.Second, config.Timeout), Pause: 3 * time.Second,
		config: config, core: core, forbidden: sets.New[string](), unseen: map[string]string{},
	}, err
}

// Three samples outlast the four seconds in which members notice that their leader is gone, and the election that follows.
const maxSamples = 3

// Ask takes a sample of the members' answers, and takes more while a problem in them could be temporary.
func (a *Asker) Ask(ctx context.Context, target ensemble.Target) *ensemble.Ensemble {
	if target.PodsAreUnreadable {
		a.note(whatMembersSay, errors.New("their pods cannot be listed"))
		return nil
	}
	var samples []*ensemble.Ensemble
	for {
		sample, err := a.sample(ctx, target)
		if err != nil {
			a.note(whatMembersSay, err)
			a.noteFailure(err)
			return nil
		}
		if sample.IsStable() {
			return sample
		}
		if samples = append(samples, sample); len(samples) == maxSamples {
			return ensemble.Best(samples)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(a.Pause):
		}
	}
}

func (a *Asker) sample(ctx context.Context, target ensemble.Target) (*ensemble.Ensemble, error) {
	// The pods are listed first, so that a member whose pod is gone has had time to leave the membership.
	pods, err := a.pods(ctx, target)
	if err != nil {
		return nil, err
	}
	var (
		began   = time.Now()
		members []*ensemble.Member
		asking  sync.WaitGroup
	)
	for i := range pods {
		pod := &pods[i]
		ordinal, err := strconv.Atoi(strings.TrimPrefix(pod.Name, target.Name+"-"))
		if err != nil || ordinal < 0 || ordinal >= state.MaxMembers || pod.Name != state.MemberName(target.Name, ordinal) {
			continue
		}
		member := &ensemble.Member{Name: pod.Name, Ordinal: ordinal, Pod: ensemble.PodOf(pod)}
		members = append(members, member)
		asking.Go(func() {
			member.Report, member.WhyUnknown = a.report(ctx, pod, target)
			member.Pod.Log = a.readLog(ctx, pod, member.Role)
		})
	}
	asking.Wait()
	return ensemble.New(target.Name, began, members), nil
}

func (a *Asker) pods(ctx context.Context, target ensemble.Target) ([]corev1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, max(10*time.Second, a.Timeout))
	defer cancel()
	list, err := a.core.Pods(target.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "app=" + target.Name})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func (a *Asker) report(ctx context.Context, pod *corev1.Pod, target ensemble.Target) (_ ensemble.Report, whyUnknown string) {
	if !ensemble.PodOf(pod).Runs {
		return ensemble.Report{Role: ensemble.NotServing}, ""
	}
	ctx, cancel := context.WithTimeout(ctx, a.Timeout)
	defer cancel()
	answers, err := a.answers(ctx, pod, target)
	switch {
	case err == nil && answers[ensemble.Srvr] == "" && target.IsSilentWithoutQuorum:
		return ensemble.Report{Role: ensemble.NotServing}, ""
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("no answer within %s", a.Timeout)
	case err == nil:
		var report ensemble.Report
		if report, err = answers.Read(); err == nil {
			return report, ""
		}
	}
	return ensemble.Report{Role: ensemble.Unknown}, kube.Reason(err)
}

func (a *Asker) answers(ctx context.Context, pod *corev1.Pod, target ensemble.Target) (ensemble.Answers, error) {
	a.mutex.Lock()
	isForbidden := a.forbidden.Has(pod.Namespace)
	a.mutex.Unlock()
	if isForbidden {
		return nil, errForbidden
	}
	url := a.core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("portforward").URL()
	tunnel, err := openTunnel(ctx, a.config, url, cmp.Or(clientPortOf(pod), target.ClientPort))
	if errors.Is(err, errForbidden) {
		a.mutex.Lock()
		a.forbidden.Insert(pod.Namespace)
		a.mutex.Unlock()
		a.note(whatMembersSay, err)
	}
	if err != nil {
		return nil, err
	}
	// The pod's probes connect from the same address as the tunnel, so two connections must stay free for them.
	return tunnel.askAll(ctx, max(target.MaxClientCnxns-2, 1))
}

// clientPortOf returns the port that a pod was started with, which the spec may have changed since, or 0.
func clientPortOf(pod *corev1.Pod) int32 {
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if container.Name == ensemble.Container && port.Name == "client" {
				return port.ContainerPort
			}
		}
	}
	return 0
}

func (a *Asker) readLog(ctx context.Context, pod *corev1.Pod, role ensemble.Role) ensemble.Log {
	options := ensemble.LogToRead(pod, role)
	if options == nil {
		return ensemble.Log{}
	}
	ctx, cancel := context.WithTimeout(ctx, a.Timeout)
	defer cancel()
	stream, err := a.core.Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
	if err != nil {
		// Other failures are ordinary: the kubelet drops a log as soon as its container is replaced.
		if apierrors.IsForbidden(err) {
			a.note("the members' logs", err)
		}
		return ensemble.Log{}
	}
	defer func() { _ = stream.Close() }()
	// What has arrived before an error is still worth reading.
	log, _ := io.ReadAll(io.LimitReader(stream, *options.LimitBytes))
	return ensemble.ReadLog(string(log))
}

const whatMembersSay = "what the members say"

func (a *Asker) note(what string, err error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.unseen[what] = cmp.Or(a.unseen[what], kube.Reason(err))
}

// Unseen says what could not be read so far. Each note completes "could not see".
func (a *Asker) Unseen() (notes []string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for _, what := range slices.Sorted(maps.Keys(a.unseen)) {
		notes = append(notes, what+": "+a.unseen[what])
	}
	return notes
}

func (a *Asker) noteFailure(err error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.failure == nil && !apierrors.IsForbidden(err) {
		a.failure = fmt.Errorf("cannot list a cluster's pods: %w", err)
	}
}

// Failure returns an error that prevented querying a whole ensemble and that a retry may fix, or nil.
func (a *Asker) Failure() error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.failure
}

// IsForbidden reports whether the user lacks the permission to forward a port.
func (a *Asker) IsForbidden() bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.forbidden.Len() > 0
}
