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

// StatusOf asks the members of one cluster, given as the JSON of v1beta1, and judges their answers.
func StatusOf(ctx context.Context, reviewer *admission.Reviewer, encoded []byte) (*Status, error) {
	request, err := newRequest(encoded, time.Now())
	if err != nil {
		return nil, err
	}
	request.Audit.OnlyHealth = true
	verdict, err := reviewer.Validate(ctx, request)
	if err != nil {
		return nil, err
	}
	// A stranded finalizer would count as trouble, though the running ensemble has none.
	findings := slices.DeleteFunc(verdict.Findings, func(f validation.Finding) bool { return f.Field.HasPrefix(finalizersField) })
	status := &Status{Namespace: request.Audit.Namespace, Name: request.Audit.Name, Findings: reported(request, findings)}

	switch c := verdict.Audited; {
	case c.IsPartial():
		status.Summary = `was not asked, since the operator cannot read its spec: "webhook audit" says why`
	case c.Ensemble == nil && state.Pods.Known(c.State) && state.Pods.Count(c.State) == 0:
		status.Works, status.SurvivesLosses, status.Summary = new(false), new(0), "serves nobody, since it has no pods"
	case c.Ensemble == nil:
		status.Summary = "is unknown, since its pods cannot be listed"
	default:
		summarise(status, c)
		for _, m := range c.Ensemble.Members {
			status.Members = append(status.Members, rowOf(m, c.State))
		}
	}
	return status, nil
}

var finalizersField = fieldpath.Parse("metadata.finalizers")

func summarise(status *Status, c *cluster.Cluster) {
	e := c.Ensemble
	status.HasAnswered = e.HasAnswered()
	switch quorum := e.Quorum(); {
	case e.IsSplit():
		status.Works, status.SurvivesLosses, status.Summary = new(false), new(0), "does not work: it is split, and clients get different data"
		return
	case e.ServesNobody():
		status.Works, status.SurvivesLosses, status.Summary = new(false), new(0), "does not work: it has no quorum, and serves nobody"
	case !e.Works():
		status.Summary = "is unknown, since too few members could be asked"
		return
	case quorum.Size() == 0:
		status.Works, status.Summary = new(true), "works, but no member has told who votes"
	default:
		status.Works, status.SurvivesLosses, status.Summary = new(true), new(quorum.SurvivesLosses()), "works, and "+survival(quorum)
	}
	status.Pending = c.Pending()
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
