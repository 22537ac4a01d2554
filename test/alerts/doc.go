// Package alerts tests the shipped alert rules. With the tag "promtool" it runs them, as "make test-alerts" does.
package alerts
