package validation

// helmLifter decides whether a finding on an update by Helm must only warn, and returns the reason, or "". A denial
// fails the whole Helm operation. Helm or Flux may then undo that operation in a way that costs more than the fault.
func (e *evaluation) helmLifter(f *Finding) Lifter {
	switch {
	case e.Helm == nil:
		return ""
	case e.Helm.Adopts:
		return LiftedByHelmAdoption
	case e.State != nil && e.State.FluxMayUninstall:
		return LiftedByHelmRelease
	case f.Rule.HarmsNoMember && !f.HarmsMembers:
		// A rollback also undoes what was changed by hand, such as a scale-up.
		return LiftedByHelmRollback
	}
	return ""
}
