package rules

import (
	"regexp"
	"strings"

	kubevalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Wider than Kubernetes' own DNS names, since resolvers ignore letter case and accept underscores.
var shellSafeDomain = regexp.MustCompile(`^[\w-]{1,63}(\.[\w-]{1,63})*\.?$`)

var clusterDomain = &validation.Rule{
	ID: "cluster-domain", Severity: validation.Deny,
	Consequence: "The domain goes unquoted into a file that the start script runs, and into every member's host name. " +
		"Anything but a DNS name stops the script, or runs as a command.",
	Remedy:  "Write the cluster's DNS domain, or leave the field out for cluster.local.",
	Example: `spec: {kubernetesClusterDomain: cluster local}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if domain := c.Spec.KubernetesClusterDomain; domain != "" && !shellSafeDomain.MatchString(domain) {
			found.Add(clusterDomainField,
				"%s is not a DNS name, so the start script would fail or the members would not find each other", quote(domain)).
				Fix("write one such as cluster.local")
		}
	},
}

var externalDomain = &validation.Rule{
	ID: "external-domain", Severity: validation.Warn,
	Consequence: "The domain goes unchecked into an external-dns annotation, and no record is published for a malformed " +
		"one.",
	Remedy:  "Write a DNS name, or remove the field.",
	Example: `spec: {domainName: "https://example.com"}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if c.Spec.DomainName == "" {
			return
		}
		// external-dns reads a list.
		for name := range strings.SplitSeq(c.Spec.DomainName, ",") {
			name = strings.ToLower(strings.TrimSuffix(strings.TrimSpace(name), "."))
			if len(kubevalidation.IsDNS1123Subdomain(name)) > 0 {
				found.Add(fieldpath.Parse("spec.domainName"), "%s is not a DNS name, so external-dns would publish no record",
					quote(c.Spec.DomainName)).
					Fix("write one such as example.com")
				return
			}
		}
	},
}

var clusterDomainDoubtful = &validation.Rule{
	ID: "cluster-domain-doubtful", Severity: validation.Warn,
	Consequence: "A member finds its own name in /etc/hosts, as NAME.NAMESPACE.svc and the cluster's domain. " +
		"With a final dot, or a second svc, the name is not there, and ZooKeeper exits.",
	Remedy:  "Write the bare domain, such as cluster.local.",
	Example: `spec: {kubernetesClusterDomain: cluster.local.}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		domain := c.Spec.KubernetesClusterDomain
		bare := strings.TrimSuffix(domain, ".")
		if strings.HasSuffix("."+bare, ".svc.cluster.local") {
			bare = "cluster.local"
		}
		if bare != domain && shellSafeDomain.MatchString(domain) {
			found.Add(clusterDomainField, "a member would not find its own name under %s, so ZooKeeper would exit",
				quote(domain)).
				Fix("write %s", quote(bare))
		}
	},
}
