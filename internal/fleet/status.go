package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/ensemble"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// statusOf asks the members of one cluster, given as the JSON of v1beta1.
func statusOf(ctx context.Context, reviewer *admission.Reviewer, encoded []byte, crdIsUnprotected bool) (*Status, error) {
	c, err := reviewer.Inspect(ctx, admission.Inspection{Object: encoded, Time: time.Now(), OnlyHealth: true, CRDIsUnprotected: crdIsUnprotected})
	if err != nil {
		return nil, err
	}
	// A stranded finalizer would count as trouble, though the running ensemble has none.
	c.Findings = slices.DeleteFunc(c.Findings, func(f validation.Finding) bool { return f.Field.HasPrefix(finalizersField) })
	status := &Status{Namespace: c.Stored.Namespace, Name: c.Stored.Name, Health: healthOf(c.Cluster), Findings: findingsOf(c)}
	if c.Ensemble == nil {
		return status, nil
	}
	if status.HasAnswered = c.Ensemble.HasAnswered(); status.Works != nil && !c.Ensemble.IsSplit() {
		status.Pending = c.Pending()
	}
	for _, m := range c.Ensemble.Members {
		status.Members = append(status.Members, rowOf(m, c.State))
	}
	return status, nil
}

var finalizersField = fieldpath.Parse("metadata.finalizers")

func healthOf(c *cluster.Cluster) Health {
	broken := func(summary string) Health { return Health{new(false), new(0), summary} }
	e := c.Ensemble
	switch {
	case c.IsPartial():
		return Health{Summary: `was not asked, since the operator cannot read its spec: "webhook audit" says why`}
	case e == nil && state.Pods.Known(c.State) && state.Pods.Count(c.State) == 0:
		return broken("serves nobody, since it has no pods")
	case e == nil:
		return Health{Summary: "is unknown, since its pods cannot be listed"}
	case e.IsSplit():
		return broken("does not work: it is split, and clients get different data")
	case e.ServesNobody():
		return broken("does not work: it has no quorum, and serves nobody")
	case !e.Works():
		return Health{Summary: "is unknown, since too few members could be asked"}
	}
	quorum := e.Quorum()
	if quorum.Size() == 0 {
		return Health{Works: new(true), Summary: "works, but no member has told who votes"}
	}
	return Health{new(true), new(quorum.SurvivesLosses()), "works, and " + survival(quorum)}
}

func survival(q ensemble.Quorum) string {
	verb := "survives"
	if len(q.Unknown) > 0 {
		verb = "is known to survive"
	}
	switch losses := q.SurvivesLosses(); losses {
	case 0:
		return verb + " no more losses"
	case 1:
		return verb + " 1 more loss"
	default:
		return fmt.Sprintf("%s %d more losses", verb, losses)
	}
}

func rowOf(m *ensemble.Member, snapshot *state.Snapshot) Member {
	row := Member{
		Name: m.Name, Role: m.Role, Reason: cmp.Or(m.WhyUnknown, m.Pod.Obstacle), Ready: m.Pod.IsReady, Voters: m.Voters,
		DataBytes: m.DataBytes, ZooKeeper: m.ZooKeeper, Java: m.Java, Node: m.Pod.Node,
	}
	if !m.Pod.Runs {
		row.Reason = cmp.Or(row.Reason, "ZooKeeper is not running")
	}
	if m.Serves() {
		row.Zxid, row.Znodes = m.Zxid.String(), &m.Znodes
	}
	if m.Clients != nil {
		row.Clients = new(len(m.Clients))
	}
	if node, _ := state.Nodes.Get(snapshot, m.Pod.Node); node != nil {
		row.Zone = node.Labels[corev1.LabelTopologyZone]
	}
	return row
}
