package rules

import "testing"

func TestClaims(t *testing.T) {
	const ephemeralPVC = "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: " +
		"{volumeName: a, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]"
	cases{
		"one member on one volume": {Object: inSpec("replicas: 1, persistence: {spec: {volumeName: a}}")},
		"a word for persistence":   {Object: inSpec("storageType: Persistent")},
		"a snapshot": {
			Object: inSpec("persistence: {spec: {dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: a}}}"),
		},
		"an ephemeral volume's PVC": {
			Object: inSpec(ephemeralPVC), Want: "warn shared-volume-name spec.volumes[0].ephemeral.volumeClaimTemplate.spec.volumeName",
		},
	}.Check(t, reviewer(t))
}
