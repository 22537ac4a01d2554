package source

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Change is what becomes of a ZookeeperCluster or a SolrCloud of the old side.
type Change struct {
	// New is nil if no manifest updates it.
	Old, New *manifest.Header
	// IsSame is set if its text and its variables are as they were. IsUnchanged is set if it needs no plan at all.
	IsDeleted, IsSame, IsUnchanged bool
	// Cause says why it is deleted or kept, where its own manifest does not show that.
	Cause string
}

var (
	namespaceKind = schema.GroupKind{Kind: "Namespace"}
	crdKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// object is a cluster, a deployer, a Namespace or a CRD.
type object struct {
	manifest.Header
	holder *target
	// deploys is nil unless it is a deployer.
	deploys *target
	// partner is the same object on the other side.
	partner *object
	// deletedWith is the Namespace or CRD whose deletion also deletes this object.
	deletedWith *object
}

func (o *object) key() string { return o.Kind + " " + o.Namespace + "/" + o.Name }

func (t *target) isUnchanged() bool {
	return t.peer != nil && t.peer.sum == t.sum && t.peer.release == t.release
}

// compare renders the targets that differ, and adds the changes.
func compare(old, now *side, to *Result) error {
	now.dropUndeployed(old)
	old.dropUndeployed(now)
	pair(old, now)
	var all []*target
	for _, t := range old.live() {
		if t.isSkipped = t.commit != nil && len(t.steps) > 0 && !t.has(deployers) && t.isUnchanged() && !t.isRemoved(); t.isSkipped {
			t.peer.isSkipped = true
		}
	}
	for _, t := range slices.Concat(old.live(), now.live()) {
		if t.has(mentions | namespaces) {
			all = append(all, t)
		}
	}
	renderAll(slices.DeleteFunc(slices.Clone(all), func(t *target) bool { return t.isSkipped }))
	if isGuess := pair(old, now); isGuess || len(old.deletedContainers()) > 0 {
		// The unchanged targets may have an object with the same name, or a cluster that is deleted too.
		for _, t := range all {
			t.isSkipped = false
		}
		renderAll(all)
		pair(old, now)
	}
	old.markContents()
	if old.commit == nil {
		if err := cmp.Or(old.refuseBroken(), checkAmbiguous(old.objects(), now.objects())); err != nil {
			return fmt.Errorf("--old: %w", err)
		}
	} else {
		isInput := func(path string) bool {
			return slices.ContainsFunc(old.readers[path], func(t *target) bool { return t.matters && !t.root.isDropped })
		}
		old.commit.report(to, now, isInput)
	}
	for _, t := range old.live() {
		t.reportOld(to)
	}
	return nil
}

// dropUndeployed handles the roots that are only inputs of other targets on the other side. On the new side such a root
// is not deployed. On the old side the root may have been deployed, unless it is a chart, whose own values are only
// defaults.
func (s *side) dropUndeployed(other *side) {
	read := sets.New[string]()
	for path, readers := range other.readers {
		if slices.ContainsFunc(readers, func(t *target) bool { return t.root.path != path && !t.root.isDropped }) {
			read.Insert(other.id(path))
		}
	}
	for _, t := range s.live() {
		if t.deployer == nil && !t.isPinned && read.Has(s.id(t.path)) {
			t.isDropped, t.isTentative = !s.isOld || t.isChart, true
		}
	}
}

// objects has each deployer before what it deploys.
func (s *side) objects() (all []*object) {
	for _, t := range s.live() {
		if !t.isSkipped {
			all = append(all, t.objects...)
		}
	}
	return all
}

// pair finds each object's partner and each target's peer. Objects with the same kind, namespace and name are partners
// if their deployers are partners. Otherwise such objects are matched by their root's file, then its folder, then their
// text.
func pair(old, now *side) (isGuess bool) {
	roots := map[string]*target{}
	for _, t := range slices.Concat(old.live(), now.live()) {
		t.peer = nil
		if id := t.id(t.path); t.deployer == nil && t.isOld {
			roots[id] = t
		} else if t.deployer == nil && roots[id] != nil {
			t.peer, roots[id].peer = roots[id], t
		}
	}
	olds, nows := old.objects(), now.objects()
	for _, o := range slices.Concat(olds, nows) {
		o.partner = nil
	}
	rootOf := func(o *object) string { return o.holder.id(o.holder.root.path) }
	for _, by := range []func(*object) string{rootOf, func(o *object) string { return filepath.Dir(rootOf(o)) }} {
		pairBy(olds, nows, func(o *object) string { return o.key() + "\x00" + by(o) }, func(o *object) bool { return o.partner != nil })
	}
	never := func(*object) bool { return false }
	// If an object with the same name has not moved, an object in a new location belongs to a new environment.
	stayed := sets.New[string]()
	for _, o := range olds {
		if o.partner != nil {
			stayed.Insert(o.key())
		}
	}
	isGuess = pairBy(olds, nows, (*object).key, never)
	if old.commit != nil {
		hasStayed := func(o *object) bool { return stayed.Has(o.key()) }
		isGuess = pairBy(olds, nows, func(o *object) string { return o.key() + "\x00" + o.Text() }, hasStayed) || isGuess
	} else {
		// A manifest often leaves its namespace to kubectl, while a dump names it.
		pairBy(olds, nows, func(o *object) string { return o.Kind + o.Name + "\x00" + rootOf(o) }, never)
		pairBy(olds, nows, func(o *object) string { return o.Kind + o.Name }, never)
	}
	return isGuess
}

// pairBy links the objects that are the only ones on their sides with some key, apart from the ignored ones.
func pairBy(olds, nows []*object, key func(*object) string, isIgnored func(*object) bool) (hasLinkedClusters bool) {
	groups := map[string]*[2][]*object{}
	for side, objects := range [][]*object{olds, nows} {
		for _, o := range objects {
			if groups[key(o)] == nil {
				groups[key(o)] = new([2][]*object)
			}
			groups[key(o)][side] = append(groups[key(o)][side], o)
		}
	}
	for _, o := range olds {
		if o.partner != nil {
			continue
		}
		group := groups[key(o)]
		group[0], group[1] = slices.DeleteFunc(group[0], isIgnored), slices.DeleteFunc(group[1], isIgnored)
		if len(group[0]) == 1 && group[0][0] == o && len(group[1]) == 1 && group[1][0].partner == nil && o.mayBe(group[1][0]) {
			link(o, group[1][0])
			hasLinkedClusters = hasLinkedClusters || o.IsCheckedKind
		}
	}
	return hasLinkedClusters
}

func (o *object) mayBe(other *object) bool {
	isPlain := o.File().Origin == nil || other.File().Origin == nil
	return o.Namespace == other.Namespace || isPlain && (o.Namespace == "" || other.Namespace == "")
}

func link(old, now *object) {
	old.partner, now.partner = now, old
	if old.deploys == nil || now.deploys == nil {
		return
	}
	old.deploys.peer, now.deploys.peer = now.deploys, old.deploys
	byKey := map[string]*object{}
	for _, o := range now.deploys.objects {
		byKey[o.key()] = o
	}
	for _, o := range old.deploys.objects {
		if same := byKey[o.key()]; same != nil && same.partner == nil && o.partner == nil {
			link(o, same)
		}
	}
}

// checkAmbiguous fails if a new cluster may update one of several old ones, and no path shows that the sides are laid out alike.
func checkAmbiguous(olds, nows []*object) error {
	sameName := map[string][]*object{}
	for _, o := range slices.Concat(olds, nows) {
		sameName[o.Kind+o.Name] = append(sameName[o.Kind+o.Name], o)
	}
	for _, o := range nows {
		if !o.IsCheckedKind || o.partner != nil {
			continue
		}
		group := sameName[o.Kind+o.Name]
		isCandidate := func(old *object) bool {
			return old.holder.isOld && old.partner == nil && old.mayBe(o) && !old.holder.root.isTentative
		}
		isAligned := func(other *object) bool { return other.partner != nil && other.holder.peer == other.partner.holder }
		if o.holder.deployer == nil && slices.ContainsFunc(group, isCandidate) && !slices.ContainsFunc(group, isAligned) {
			var places []string
			for _, other := range group[:min(len(group), 6)] {
				places = append(places, strings.TrimSuffix(other.File().Path+" (namespace "+plaintext.Quote(other.Namespace)+")", ` (namespace "")`))
			}
			return fmt.Errorf("cannot tell which %s %s updates which, of those in %s: lay both sides out alike, name the namespaces, "+
				"or take one folder at a time", o.Kind, plaintext.Quote(o.Name), plaintext.List(places, len(group)))
		}
	}
	return nil
}

func (s *side) refuseBroken() error {
	for _, t := range s.live() {
		if u, _ := t.unrendered(); u.IsBroken && t.matters && t.deployer == nil && len(t.files) > 0 {
			return t.err
		}
	}
	return nil
}

// isRemoved reports whether a deployer of the old side is deleted, or uninstalls its release to install another.
func (t *target) isRemoved() bool {
	return t.deployer != nil && (t.deployer.isDeleted() || t.isComparable() && t.release.isReplacedBy(t.peer.release))
}

func (t *target) isComparable() bool { return t.peer != nil && !t.isUnreadable && !t.peer.isUnreadable }

// isDeleted is the rule of ownership: what a target had and now lacks is deleted, unless its tool keeps it.
func (o *object) isDeleted() bool {
	t := o.holder
	switch {
	case o.deletedWith != nil:
		return true
	case t.isRemoved():
		return !t.by.Keeps(o.Marks, true)
	case t.peer != nil && t.peer.err != nil, t.isTentative, t.deployer != nil && t.peer == nil:
		// The outcome is unknown, or the deployer stays in the cluster.
		return false
	case t.deployer == nil:
		// Without a deployer it may move to another file, but not to another release.
		hasMoved := o.partner != nil && t.release.name != "" && !slices.Contains([]string{"", t.release.name}, o.partner.holder.release.name)
		return (o.partner == nil || hasMoved) && !t.by.Keeps(o.Marks, false)
	}
	return (o.partner == nil || o.partner.holder != t.peer) && !t.peer.by.Keeps(o.Marks, false)
}

var crdNames = map[string]string{api.Kind: api.CRDName, solr.Kind: solr.GroupVersionResource.GroupResource().String()}

// deletedContainers returns the Namespaces and the clusters' CRDs that are deleted.
func (s *side) deletedContainers() []*object {
	return slices.DeleteFunc(s.objects(), func(o *object) bool {
		isContainer := o.GroupKind == namespaceKind || o.GroupKind == crdKind && slices.Contains(slices.Collect(maps.Values(crdNames)), o.Name)
		return !isContainer || !o.isDeleted()
	})
}

// markContents marks the objects that are deleted together with a Namespace or a CRD. Each environment may have a
// Namespace with the same name, so only the nearest one counts.
func (s *side) markContents() {
	for _, deleted := range s.deletedContainers() {
		all := s.objects()
		sameName := slices.DeleteFunc(slices.Clone(all), func(o *object) bool { return o.key() != deleted.key() })
		for _, o := range all {
			isInside := deleted.GroupKind == namespaceKind && o.Namespace == deleted.Name ||
				deleted.GroupKind == crdKind && o.IsCheckedKind && (deleted.Name == api.CRDName || deleted.Name == crdNames[o.Kind])
			isNearer := func(other *object) bool { return o.holder.proximity(other.holder) > o.holder.proximity(deleted.holder) }
			if isInside && !slices.ContainsFunc(sameName, isNearer) {
				o.deletedWith = deleted
			}
		}
	}
}

// reportOld adds what becomes of a target of the old side.
func (t *target) reportOld(to *Result) {
	if !t.isRelevant() {
		return
	}
	if t.isComparable() {
		to.Unrendered = append(to.Unrendered, t.unknownChanges()...)
	}
	if t.isSkipped {
		to.UnchangedTargets++
		return
	}
	isKept := t.peer == nil && (t.root.isTentative || t.deployer != nil && !t.isRemoved())
	if u, _ := t.unrendered(); u.Reason != "" && !isKept && (t.peer == nil || t.peer.err == nil && t.peer.uncertainty == "") {
		u.Reason, u.IsBroken, u.MayHaveChanged = "as it was before, "+u.Reason, false, true
		to.Unrendered = append(to.Unrendered, u)
	}
	for _, o := range t.objects {
		if !o.IsCheckedKind || o.partner == nil && !o.isDeleted() && (t.root.isTentative || t.hasUnknownOutcome()) {
			continue
		}
		change := o.change()
		if t.commit != nil && !change.IsUnchanged {
			if _, err := o.Parse(); err != nil {
				reason := fmt.Sprint("as it was before, ", o.File().Describe(err))
				to.Unrendered = append(to.Unrendered, Unrendered{File: o.File().Path, Reason: reason, MayHaveChanged: true})
				continue
			}
		}
		to.Changes = append(to.Changes, change)
	}
}

func (t *target) hasUnknownOutcome() bool {
	return t.peer != nil && t.peer.err != nil || t.peer == nil && t.deployer != nil && t.deployer.holder.hasUnknownOutcome()
}

func (o *object) change() Change {
	// The headers are copied, so that the targets can be garbage collected.
	t, change := o.holder, Change{Old: new(o.Header), IsDeleted: o.isDeleted()}
	switch {
	case o.deletedWith != nil:
		change.Cause = fmt.Sprintf("it is deleted together with the %s %s from %s", o.deletedWith.Kind, plaintext.Quote(o.deletedWith.Name), o.deletedWith.File().Path)
	case !change.IsDeleted && o.partner == nil:
		change.Cause = "nothing deploys it any more, and it stays as it is, since " + string(t.by.Tool) + " is not told to delete it"
	case !change.IsDeleted || t.deployer == nil:
	case t.deployer.isDeleted():
		change.Cause = "it is deleted together with the " + t.name()
	case t.isRemoved():
		change.Cause = "the " + t.name() + " changes its release's name, namespace, storage or chart, so Flux uninstalls the old one"
	default:
		change.Cause = "the " + t.name() + " no longer has it, and so deletes it"
	}
	if now := o.partner; now != nil && (!change.IsDeleted || o.deletedWith != nil) {
		change.New = new(now.Header)
		isRecreated := now.holder.by.Recreates(now.Marks) != "" && (!t.isUnchanged() || t.peer.by.Recreates(o.Marks) != t.by.Recreates(o.Marks))
		hasOtherVariables := t.secrets != now.holder.secrets && manifest.VariableIn(o.Text()) != ""
		change.IsSame = !hasOtherVariables && digest{}.with(o.Text()) == digest{}.with(now.Text())
		change.IsUnchanged = t.commit != nil && change.IsSame && !change.IsDeleted && !isRecreated
	}
	return change
}
