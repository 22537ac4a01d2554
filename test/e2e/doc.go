// Package e2e tests the built webhook against a real API server, the real operators and cert-manager.
//
// A test calls t.Parallel, unless it measures deadlines or memory. It takes its control plane from borrowCluster if it can, and
// otherwise from startCluster. SURROUNDINGS_CASES=FILE adds cases for the cluster checks, one JSON object to a line.
//
// Helm 4's library stands in for Flux's helm-controller, under its field manager.
package e2e
