package live

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/fairshare"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// limits bounds what reads may cost.
type limits interface {
	// send makes a request, and hands its answer to decode.
	send(ctx context.Context, r read, decode func(answer []byte) error) error
	// keep counts the objects that a read returns against the memory limit.
	keep(r read, objects []metav1.Object) error
}

// commandLimits suits a command, which works for one user and takes answers of any size.
type commandLimits struct{}

func (commandLimits) send(ctx context.Context, r read, decode func([]byte) error) error {
	result := r.Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	answer, _ := result.Raw()
	return decode(answer)
}

func (commandLimits) keep(read, []metav1.Object) error { return nil }

// These sizes are of protobuf. A tenant can write objects that take about 25 times as much once they are decoded.
const (
	maxOrdinaryAnswer = 32 << 10
	maxAnswer         = 512 << 10
	// A ConfigMap may hold 1 MiB beside its metadata, and does not grow that much.
	maxConfigMap = 2 << 20
	// This limit applies to each lane, and lets one namespace hold one answer of the largest size.
	maxKept = 5 * maxAnswer / 2

	maxReads, maxReadsPerNamespace = 16, 4
)

var errNoRoom = errors.New("the requests of this namespace hold their share of the memory")

// tenantLimits are for the webhook, which reads objects that tenants write. Reads that can lead to a denial have a lane
// of their own, so that no other read delays them or takes their memory.
type tenantLimits struct {
	canDeny, others lane
	// largeAnswers lets only one large answer be read and decoded at a time.
	largeAnswers *fairshare.Gate
}

type lane struct {
	inFlight *fairshare.Gate
	kept     *fairshare.Budget
}

func newTenantLimits() *tenantLimits {
	newLane := func() lane {
		return lane{fairshare.NewGate(maxReads, maxReadsPerNamespace), fairshare.NewBudget(maxKept)}
	}
	return &tenantLimits{canDeny: newLane(), others: newLane(), largeAnswers: fairshare.NewGate(1, 1)}
}

func (l *tenantLimits) laneOf(r read) lane {
	if r.canDeny {
		return l.canDeny
	}
	return l.others
}

// The API server's cache ignores a limit on the items of a list, so send counts bytes.
func (l *tenantLimits) send(ctx context.Context, r read, decode func([]byte) error) error {
	// Skip a read that starts just before the deadline: it would load the API server, and still come too late.
	waiting, cancel := context.WithTimeout(ctx, Deadline/2)
	defer cancel()
	leave, err := l.laneOf(r).inFlight.Enter(waiting, r.namespace)
	if err != nil {
		return err
	}
	defer leave()
	body, err := r.Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	start, err := io.ReadAll(io.LimitReader(body, maxOrdinaryAnswer))
	if err != nil {
		return err
	}
	if len(start) < maxOrdinaryAnswer {
		return decode(start)
	}

	done, err := l.largeAnswers.Enter(ctx, r.namespace)
	if err != nil {
		return err
	}
	defer done()
	limit := maxAnswer
	if r.kind == state.ConfigMaps.Kind {
		limit = maxConfigMap
	}
	answer, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), body), int64(limit)+1))
	if err != nil {
		return err
	}
	if len(answer) > limit {
		return fmt.Errorf("the answer has more than %d bytes", limit)
	}
	// Trimming drops a ConfigMap's values. Any other answer is decoded only if it could be kept whole.
	if r.kind != state.ConfigMaps.Kind && !l.laneOf(r).kept.HasRoom(r.namespace, len(answer)) {
		return errNoRoom
	}
	return decode(answer)
}

// requestLimits applies the tenantLimits to one admission request.
type requestLimits struct {
	*tenantLimits
	request context.Context
}

// keep charges the objects to their namespace until the admission request has been answered.
func (l requestLimits) keep(r read, objects []metav1.Object) error {
	size := 0
	for _, object := range objects {
		size += object.(interface{ Size() int }).Size()
	}
	release, hasRoom := l.laneOf(r).kept.Reserve(r.namespace, size)
	if !hasRoom {
		return errNoRoom
	}
	context.AfterFunc(l.request, release)
	return nil
}
