package fleet

import (
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
)

func TestTheNoteOnImagesCountsTheFleet(t *testing.T) {
	audit := func(spec, kernel string) Audited {
		around := scenario{around: []string{
			"{apiVersion: v1, kind: Node, metadata: {name: node-1}, status: {nodeInfo: {kernelVersion: " + kernel + "}}}",
			"{apiVersion: v1, kind: Pod, metadata: {name: zk-1, labels: {app: zk}}, spec: {nodeName: node-1}}",
		}}
		audited, err := auditCluster(t.Context(), around.reviewer(t), admission.Inspection{Object: fixtures.Cluster(withSpec(spec)), Time: noon})
		mustPass(t, err)
		return audited
	}
	const older, newer = "6.8.0-1021-aws", "6.12.20-23.97.amzn2023.x86_64"
	fleet := []Audited{
		audit("image: {repository: adobe/zookeeper, tag: 3.9.6-0.2.15-adobe-20260924}", newer), audit("image: {repository: team/zk}", newer),
		audit("", older), audit("pod: {env: [{name: JAVA_TOOL_OPTIONS, value: -XX:-UseContainerSupport}]}", newer),
		audit("image: {tag: 0.2.15}", newer),
	}
	const opening, link = "Pravega's images are no longer maintained, and are used by ", " See docs/procedures.md#move-to-adobes-fork."
	for clusters, want := range map[int]string{
		2: "",
		4: opening + "2 of 4 clusters." + link,
		5: opening + "3 of 5 clusters. Their Java may fail to start on Linux 6.12 or later, which is under 1 of them." + link,
	} {
		if got := NoteOnImages(fleet[:clusters], ""); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
