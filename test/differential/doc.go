// Package differential compares the webhook's denials of random manifests with what the real parts do: the
// operator's decoder and reconciler, the StatefulSet controller, an API server, and the kubelet's image parser.
// The test's log names the rules that have no such counterpart here.
//
// Manifests are mutated at random, on Kubernetes 1.37 and emulated 1.34. Three rules are compared with a real counterpart, in both
// directions: undecodable with the operator's decoder, child-refused with the API server's answers to the real operator and
// StatefulSet controller, and image-reference with the kubelet's parser. Denials by other rules are only counted. To measure
// another release of Kubernetes, point KUBEBUILDER_ASSETS at it, and pass -run 'Known|RealSystem/native' -cases 600. The known
// differences come from 1,500 manifests on 1.30.3 and 600 on 1.33.4, without comparing warnings.
//
// Warnings about quotas, LimitRanges and Pod Security are compared with the real admission plugins. No scheduler, volume
// controller or network plugin runs.
//
// Plans of random edits are compared with what kubectl, Helm 3, Helm 4 and Flux's apply engine then cause: the conflicts, the pods
// and PVCs that go, and the other objects that change. The cluster that is derived from a random SolrCloud must equal the one that
// Solr's real reconciler writes.
package differential
