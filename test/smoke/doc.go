// Package smoke has the end-to-end test of "make test". It needs only what "make demo" has built.
package smoke
