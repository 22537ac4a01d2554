package validation

// helmDowngrade decides whether a finding on an update by Helm must only warn, and returns the reason, or "". A denial
// fails the whole Helm operation. Helm or Flux may then undo that operation in a way that costs more than the fault.
func (e *evaluation) helmDowngrade(f *Finding) Downgrade {
	switch {
	case e.Request.Helm == nil:
		return ""
	case e.Request.Helm.Adopts:
		return DowngradedByHelmAdoption
	case e.State != nil && e.State.FluxMayUninstall:
		return DowngradedByHelmRelease
	case f.Rule.HarmsNoMember && !f.HarmsMembers:
		// A rollback also undoes what was changed by hand, such as a scale-up.
		return DowngradedByHelmRollback
	}
	return ""
}
