package operator

import "strings"

// IsEphemeral reports whether a storageType gives the members no claims. The operator ignores its case.
func IsEphemeral(storageType string) bool { return strings.EqualFold(storageType, "ephemeral") }
