package admission

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Inspection asks about a stored cluster.
type Inspection struct {
	// Object is the cluster's JSON, in v1beta1.
	Object []byte
	// Time is the moment up to which ages are counted.
	Time time.Time
	// OnlyHealth asks how the cluster is running, and not whether its spec would be admitted.
	OnlyHealth bool
	// CRDIsUnprotected is set if the CRD is known to lack the label that prevents its deletion.
	CRDIsUnprotected bool
}

// Inspected is a stored cluster with everything that is known about it, and its findings.
type Inspected struct {
	cluster.Inspection
	Findings validation.Findings
}

// Inspect checks a stored cluster as if it were created now, and by what its members say.
func (r *Reviewer) Inspect(ctx context.Context, request Inspection) (_ Inspected, err error) {
	var stored metav1.PartialObjectMetadata
	object, parseErr := rawjson.ParseResource(request.Object)
	if err := cmp.Or(parseErr, json.Unmarshal(request.Object, &stored)); err != nil {
		return Inspected{}, fmt.Errorf("cannot read a stored cluster: %w", err)
	}
	var asSent validation.Findings
	write, evaluate := &Write{Object: object}, r.Policy.EvaluateHealth
	if !request.OnlyHealth {
		evaluate = r.Policy.EvaluateStored
		if write, asSent, err = r.applyDefaults(ctx, write); err != nil {
			return Inspected{}, err
		}
	}

	c := r.decode(write).Cluster
	query := state.QueryFor(&c.ZookeeperCluster, false)
	if request.OnlyHealth {
		query = query.HealthQuery()
	}
	if c.State = r.read(ctx, query); !c.IsPartial() {
		c.Ensemble = r.askMembers(ctx, c, c.State)
	}
	subject := cluster.Inspection{Cluster: c, Time: request.Time, Stored: stored.ObjectMeta, CRDIsUnprotected: request.CRDIsUnprotected}
	findings, err := evaluate(ctx, subject)
	return Inspected{subject, r.merge(findings, asSent)}, err
}
