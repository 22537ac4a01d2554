package solr

import (
	"cmp"
	"slices"

	solrv1beta1 "github.com/apache/solr-operator/api/v1beta1"
	corev1 "k8s.io/api/core/v1"
)

// applySchemaDefaults does what the API server does to a SolrCloud before Solr's operator sees it.
// The schema's other defaults are the operators' too.
func applySchemaDefaults(provided *solrv1beta1.ZookeeperSpec) {
	for _, container := range slices.Concat(provided.Containers, provided.InitContainers) {
		for i := range container.Ports {
			container.Ports[i].Protocol = cmp.Or(container.Ports[i].Protocol, corev1.ProtocolTCP)
		}
		for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe, container.StartupProbe} {
			if probe != nil && probe.GRPC != nil {
				probe.GRPC.Service = cmp.Or(probe.GRPC.Service, new(""))
			}
		}
	}
	for _, volume := range provided.Volumes {
		defaultVolume(volume.VolumeSource)
	}
}

func defaultVolume(source corev1.VolumeSource) {
	if disk := source.AzureDisk; disk != nil {
		disk.FSType = cmp.Or(disk.FSType, new("ext4"))
		disk.ReadOnly = cmp.Or(disk.ReadOnly, new(false))
	}
	if iscsi := source.ISCSI; iscsi != nil {
		iscsi.ISCSIInterface = cmp.Or(iscsi.ISCSIInterface, "default")
	}
	if rbd := source.RBD; rbd != nil {
		rbd.Keyring = cmp.Or(rbd.Keyring, "/etc/ceph/keyring")
		rbd.RBDPool = cmp.Or(rbd.RBDPool, "rbd")
		rbd.RadosUser = cmp.Or(rbd.RadosUser, "admin")
	}
	if scaleIO := source.ScaleIO; scaleIO != nil {
		scaleIO.FSType = cmp.Or(scaleIO.FSType, "xfs")
		scaleIO.StorageMode = cmp.Or(scaleIO.StorageMode, "ThinProvisioned")
	}
}
