// Package scale measures the cluster checks, "audit" and "check" at the size of a large cluster, or of a large repository.
package scale
