package validation

// Lifter is what turned a denial into a warning.
type Lifter string

// The lifters, as logs, metrics and reports spell them.
const (
	LiftedByWarnOnly    Lifter = "warn-only"
	LiftedByNamespace   Lifter = "namespace"
	LiftedByAnnotation  Lifter = "annotation"
	LiftedByHelmRelease Lifter = "helm-release"
)

// notice returns the words that start the message of a lifted finding. It is empty for any other.
func (l Lifter) notice() string {
	switch l {
	case LiftedByWarnOnly:
		return "would be denied: "
	case LiftedByNamespace:
		return "allowed by namespace annotation: "
	case LiftedByAnnotation:
		return "allowed by annotation: "
	case LiftedByHelmRelease:
		return "allowed, or Flux may uninstall: "
	default:
		return ""
	}
}

// urgency is lowest for denials, and then for what will be denied once --warn-only is gone.
func (f *Finding) urgency() int {
	switch {
	case f.Severity == Deny:
		return 0
	case f.LiftedBy == LiftedByWarnOnly:
		return 1
	case f.LiftedBy != "":
		return 2
	default:
		return 3
	}
}
