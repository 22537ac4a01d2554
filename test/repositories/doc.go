// Package repositories compares the plans of random changes to random repositories with what Flux would do.
//
// A plan must name each disk that is lost according to kustomize, Helm and Flux's libraries, and an edit of unrelated objects must pass.
package repositories
