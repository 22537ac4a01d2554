// Package repositories compares the plans of random changes to random repositories with what Flux would do.
package repositories
