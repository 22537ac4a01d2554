package cluster

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/helm"
)

// Update is a change from Old to the embedded cluster. Old is nil on a create.
type Update struct {
	*Cluster
	Old     *Cluster
	Request Request
}

// Request describes how a create or an update is sent.
type Request struct {
	// Helm is nil unless Helm sends the update.
	Helm *helm.Update
	// IsManifest is set if the object comes from a file, which someone may apply repeatedly.
	IsManifest bool
	// MayUseHelm4 is set if Helm 4 applies the object, or may do so.
	MayUseHelm4 bool
	// Allow lists the rules that the command line downgrades to warnings.
	Allow []string
	// AddedSolrACLs names the ACL fields that the request adds to the SolrCloud that provides the cluster.
	AddedSolrACLs []string
}

// Deletion is the deletion of a stored cluster.
type Deletion struct {
	*Cluster
	// OrphansChildren is set if the request leaves the StatefulSet and its pods running.
	OrphansChildren bool
}

// Inspection is a stored cluster at the time of an audit.
type Inspection struct {
	*Cluster
	Time time.Time
	// Stored is the complete metadata.
	Stored metav1.ObjectMeta
	// CRDIsUnprotected is set if the CRD is known to lack the label that prevents its deletion.
	CRDIsUnprotected bool
}
