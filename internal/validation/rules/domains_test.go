package rules

import "testing"

func TestDomains(t *testing.T) {
	cases{
		"upper case": {Object: inSpec("kubernetesClusterDomain: Corp.Example")},
		"a second svc": {
			Object: inSpec("kubernetesClusterDomain: svc.cluster.local"), Want: "warn cluster-domain-doubtful spec.kubernetesClusterDomain",
		},
		"a command":     {Object: inSpec(`kubernetesClusterDomain: "a;reboot."`), Want: "deny cluster-domain spec.kubernetesClusterDomain"},
		"external list": {Object: inSpec(`domainName: "a.example., B.example"`)},
	}.Check(t, reviewer(t))
}
