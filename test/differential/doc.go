// Package differential compares the webhook's denials of random manifests with what the real parts do: the
// operator's decoder and reconciler, the StatefulSet controller, an API server, and the kubelet's image parser.
// The test's log names the rules that have no such counterpart here.
package differential
