// Package node lets the real operator and a real kubelet run manifests and edits, and asks ZooKeeper whether the result works.
// Run "make test-node", and see docs/testing.md.
package node
