package output

// NewPart starts a report that holds all back, until another absorbs it. Each goroutine can so fill one of its own.
func NewPart() *Report {
	part := &Report{}
	part.printer = collector(func(f Finding) { part.held = append(part.held, f) })
	return part
}

// Absorb empties a part into r, which then is as if it had been given everything itself.
func (r *Report) Absorb(part *Report) {
	for _, f := range part.held {
		r.printer.print(f)
	}
	r.Clusters += part.Clusters
	r.Denied += part.Denied
	r.Warnings += part.Warnings
	r.Skipped += part.Skipped
	r.WithoutOld += part.WithoutOld
	r.Unreadable += part.Unreadable
	r.Hidden += part.Hidden
	r.sparedByWarnOnly += part.sparedByWarnOnly
	r.inTrouble += part.inTrouble
	r.unchecked.patches += part.unchecked.patches
	for _, overlay := range part.unchecked.overlays {
		r.AddPatches(overlay.file, overlay.folder, 0)
	}
	r.unchecked.mentions = append(r.unchecked.mentions, part.unchecked.mentions...)
	*part = Report{printer: part.printer}
}
