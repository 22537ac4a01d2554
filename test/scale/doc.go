// Package scale measures the cluster checks on an API server with as many nodes and pods as a large cluster has.
package scale
