package rules

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
)

const (
	earlierPVC = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-zk-0, labels: {app: zk, uid: earlier}},
  spec: {storageClassName: slow, resources: {requests: {storage: 20Gi}}}, status: {phase: Bound}}`
	ownedSet = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: zk, resourceVersion: "900", labels: {owner-rv: "800"},
  ownerReferences: [{apiVersion: zookeeper.pravega.io/v1beta1, kind: ZookeeperCluster, name: zk, uid: earlier, controller: true}]}}`
)

func TestWhatRunsIsNoLeftover(t *testing.T) {
	admissiontest.Cases{
		"the manifest of the cluster that runs":                       {Object: "spec: {}"},
		"the cluster itself, read a moment before the operator wrote": {Object: `metadata: {uid: earlier, resourceVersion: "700"}`},
		"a successor that has been fixed":                             {Object: "{metadata: {uid: later}, status: {metaRootCreated: true}}"},
		"a successor":                                                 {Object: "metadata: {uid: later}", Want: "warn claims-inherited spec.persistence"},
	}.Check(t, reviewerIn(t, storeOf(t, earlierPVC, ownedSet)))
}

func TestTheCommandForOldClaimsSuitsTheCluster(t *testing.T) {
	const spec = `spec: {ports: [{name: client, containerPort: 12181}], containers: [{name: a, image: a}],
  pod: {env: [{name: JAVA_TOOL_OPTIONS, value: -Xms512m}]}}`
	const want = "zk-0 -c zookeeper -- env -u JVMFLAGS -u JAVA_TOOL_OPTIONS zkCli.sh -server localhost:12181 deleteall /zookeeper-operator"
	findings := admissiontest.Case{Object: spec}.Review(t, reviewerIn(t, storeOf(t, earlierPVC)))
	if len(findings) != 1 || !strings.Contains(findings[0].Message(), want) {
		t.Errorf("got %+v", findings)
	}
}

func TestNoAdviceDeletesAClaimThatAMemberHas(t *testing.T) {
	const (
		grown    = "spec: {persistence: {spec: {storageClassName: fast, resources: {requests: {storage: 50Gi}}}}}"
		pod      = "{apiVersion: v1, kind: Pod, metadata: {name: zk-0, labels: {app: zk}}}"
		otherSet = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: other}}"
	)
	for name, c := range map[string]struct {
		admissiontest.Case
		around    string
		mayDelete bool
	}{
		"a new cluster":                     {admissiontest.Case{Object: grown}, otherSet, true},
		"an audit":                          {admissiontest.Case{Object: grown + "\nmetadata: {uid: earlier, resourceVersion: '1'}"}, otherSet, false},
		"a manifest beside its members":     {admissiontest.Case{Object: grown}, pod, false},
		"a manifest beside its set":         {admissiontest.Case{Object: grown}, ownedSet, false},
		"an edit while the set is orphaned": {admissiontest.Case{Before: "spec: {}", Object: grown}, otherSet, false},
	} {
		t.Run(name, func(t *testing.T) {
			said := 0
			for _, f := range c.Review(t, reviewerIn(t, storeOf(t, earlierPVC, c.around))) {
				if f.Rule != claimsDiffer {
					continue
				}
				said++
				if strings.Contains(f.Message(), "delete") != c.mayDelete {
					t.Error(f.Message())
				}
			}
			if said != 2 {
				t.Errorf("%d findings name the size or the class", said)
			}
		})
	}
}
