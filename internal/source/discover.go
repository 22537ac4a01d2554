package source

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
)

// discover finds the targets. It starts with every file, kustomization and chart as a root, follows the deployers in
// those, and drops each root that another target turns out to read.
func (s *side) discover() error {
	defer close(s.discovered)
	if err := s.addRoots(); err != nil {
		return err
	}
	pending := slices.Clone(s.targets)
	for s.dropRead(); len(pending) > 0 && s.ctx.Err() == nil; s.dropRead() {
		// Following the earliest stage first spares the rendering of roots that will be dropped.
		stage := slices.MinFunc(pending, func(a, b *target) int { return a.stage() - b.stage() }).stage()
		var batch, later []*target
		for _, t := range pending {
			if t.stage() > stage {
				later = append(later, t)
			} else if !t.root.isDropped {
				batch = append(batch, t)
			}
		}
		for _, t := range batch {
			t.follow()
		}
		batch = slices.DeleteFunc(batch, func(t *target) bool { return !t.has(deployers) })
		renderAll(batch)
		for _, t := range batch {
			later = append(later, t.addDeployers()...)
		}
		pending = later
	}
	s.addUnfollowed()
	for _, t := range slices.Backward(s.live()) {
		t.complete()
		if t.matters = t.matters || t.has(mentions); t.matters && t.deployer != nil {
			t.deployer.holder.matters = true
		}
	}
	return nil
}

func (t *target) stage() int {
	switch {
	case t.deployer == nil && !t.has(folderReaders):
		return 1
	case t.deployer != nil && t.deployer.Kind == helmReleaseKind.Kind:
		// Its values and its chart's source may come from any other target.
		return 2
	}
	return 0
}

func (s *side) live() []*target {
	return slices.DeleteFunc(slices.Clone(s.targets), func(t *target) bool { return t.root.isDropped })
}

// isRead reports whether a target outside a root reads a file.
func (s *side) isRead(path string, root *target) bool {
	return slices.ContainsFunc(s.readers[path], func(reader *target) bool { return reader.root != root && !reader.root.isDropped })
}

func (s *side) dropRead() {
	for _, t := range s.targets {
		if t.deployer == nil && !t.isPinned && s.isRead(t.path, t) {
			t.isDropped = true
		}
	}
}

func (s *side) addRoots() error {
	if len(s.Values) > 0 {
		if err := s.addChartWithValues(); !errors.Is(err, errValuesNeedAChart) || !s.isOld {
			// Whatever else lies in the chart's folder is no part of this release.
			s.scanned = nil
			return err
		}
	}
	seen := sets.New[string]()
	s.scanned = slices.DeleteFunc(s.scanned, func(f scanned) bool { defer seen.Insert(f.path); return seen.Has(f.path) })
	var overlays []*kustomization
	for _, f := range slices.Concat(s.scanned, s.around(seen)) {
		k := f.kustomization()
		if k != nil {
			overlays = append(overlays, k)
		}
		if k != nil || filepath.Base(f.path) == chartFile || strings.HasSuffix(f.path, ".tgz") && f.err == nil {
			f.tree.addRendered(f)
		}
	}
	s.markPatches(overlays)
	for _, f := range s.scanned {
		isOwnRoot := slices.ContainsFunc(s.readers[f.path], func(t *target) bool { return t.path == f.path })
		if !isOwnRoot && !s.partial.Has(f.path) && (f.isNamed || f.traits != 0 || f.err != nil) {
			s.addManifest(f)
		}
	}
	// The plain files come first in a report.
	slices.SortStableFunc(s.targets, func(a, b *target) int { return len(a.steps) - len(b.steps) })
	return s.addReleases()
}

// markPatches leaves out a file that is a resource too.
func (s *side) markPatches(all []*kustomization) {
	for _, k := range all {
		s.partial.Insert(k.patchFiles()...)
	}
	for _, k := range all {
		s.partial.Delete(k.resourceFiles()...)
	}
}

func (f scanned) kustomization() *kustomization {
	if !slices.Contains(kustomizationFiles, filepath.Base(f.path)) {
		return nil
	}
	return f.tree.kustomizationAt(filepath.Dir(f.path))
}

// around returns the charts and the kustomizations above the paths that a scanned file is only a part of.
func (s *side) around(isScanned sets.Set[string]) (found []scanned) {
	visited := sets.New[string]()
	for _, given := range s.paths {
		t, isInChart := s.treeOf(s.fs, given), false
		for folder := RealPath(given); given != manifest.Stdin && isInRepository(t.root, folder) && !visited.Has(folder); folder = filepath.Dir(folder) {
			visited.Insert(folder)
			if k := t.kustomizationAt(folder); k != nil && !isScanned.Has(k.file.path) && isScanned.HasAny(k.patchFiles()...) {
				found = append(found, scanned{k.file, t, false})
			}
			if f, err := t.open(filepath.Join(folder, chartFile)); err == nil && !isInChart {
				if isInChart = true; !isScanned.Has(f.path) && isScanned.HasAny(t.chartAt(folder, false).own...) {
					found = append(found, scanned{f, t, false})
				}
			}
		}
	}
	return found
}

// addRendered adds a kustomization or a chart as a root.
func (tr *tree) addRendered(f scanned) {
	t := tr.newRoot(f.path)
	k, folder := f.kustomization(), strings.TrimSuffix(f.path, string(filepath.Separator)+chartFile)
	switch {
	case k == nil:
		t.isChart = true
		t.installUnconfigured(tr.chartAt(folder, false))
		if tr.Search.Excludes(tr.shown(filepath.Join(folder, "templates"))) {
			t.inputs, t.steps, t.err = inputs{}, nil, nil
		}
	case k.isComponent:
		t.addKustomization(tr, k, &build{})
		t.fail(unsupported("it is a Component that no overlay here uses: name the overlay, or a folder that holds it"))
	default:
		t.addKustomization(tr, k, &build{})
	}
}

func (s *side) addManifest(f scanned) {
	t := f.tree.newRoot(f.path)
	t.isPinned = f.isNamed
	t.read(f.file)
	isRelated := f.traits&mentions != 0 && namesACluster(f.content().Text())
	if isRelated && f.err == nil && s.Prepare != nil && !s.isOld {
		f.err = s.Prepare(f.content())
	}
	switch {
	case errors.Is(f.err, errOutside):
		t.traits |= mentions
		t.fail(unsupported("it is a link that leads out of the repository: name it as a PATH"))
	case f.isNamed, f.err != nil && (isRelated || f.content().Text() == ""):
		t.traits |= mentions
		t.files = []Input{{f.content(), f.err}}
	case f.err != nil:
	case slices.Contains(otherLanguages, filepath.Ext(f.path)):
		if t.traits = 0; isRelated {
			t.traits = mentions
			t.fail(unsupported("it is neither YAML nor JSON: %s", renderYourself))
		}
	case f.traits&(mentions|deployers) == 0:
		t.unread = f.file
	case isRelated && !strings.Contains(f.content().Text(), "{{"), parses(f.content()):
		t.files = []Input{{File: f.content()}}
	case (isRelated || t.has(deployers)) && strings.Contains(f.content().Text(), "{{"):
		t.fail(unsupported("it is a template, and in no chart: %s", renderYourself))
	case t.has(deployers):
		t.files = []Input{{File: f.content()}}
	}
}

func parses(f *manifest.File) bool {
	for d := range f.Split() {
		if _, err := d.Headers(); err != nil {
			return false
		}
	}
	return true
}

var errValuesNeedAChart = errors.New("--values needs one PATH, which is a chart")

func (s *side) addChartWithValues() error {
	path := RealPath(s.paths[0])
	tr := s.treeOf(s.fs, path)
	isChart := len(s.paths) == 1 && (tr.exists(filepath.Join(path, chartFile)) || strings.HasSuffix(path, ".tgz") && tr.exists(path))
	if !isChart && s.commit != nil && len(s.scanned) == 0 {
		// The chart is new, or deleted.
		return nil
	}
	if !isChart {
		return errValuesNeedAChart
	}
	var files []*file
	for _, given := range s.Values {
		if s.isOld && s.commit != nil {
			if f, err := s.treeOf(s.fs, given).open(RealPath(given)); err == nil {
				files = append(files, f)
			}
			continue
		}
		content, err := manifest.Open(given, s.Search.Stdin)
		if err != nil {
			return fmt.Errorf("--values: %w", content.Describe(err))
		}
		files = append(files, s.remember(RealPath(given), content, nil))
	}
	// Without any of its files, this environment of the chart is new.
	if len(files) > 0 {
		t := tr.newRoot(path)
		t.traits, t.shownAs = mentions, s.Values[len(s.Values)-1]
		t.installByHand(tr.chartAt(path, true), s.ReleaseName, s.Namespace, files)
	}
	return nil
}
