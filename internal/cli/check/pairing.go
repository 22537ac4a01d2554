package check

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Address identifies one object in a repository.
type Address struct {
	// File is the path as it was given, and relative is the part below the PATH or --old argument.
	File, relative string
	Namespace      string
	Subject
}

// Subject is an object's kind and name, which several objects of a repository can share.
type Subject struct{ Kind, Name string }

func addressOf(o *manifest.Object, namespace string) Address {
	return Address{o.File().Path, o.File().Relative, namespace, Subject{o.GetKind(), o.GetName()}}
}

// key is the same for a file that was named in two ways.
func (a Address) key() Address {
	return Address{File: a.File, Namespace: a.Namespace, Subject: a.Subject}
}

// A manifest often leaves its namespace to kubectl, while a dump names it.
func (a Address) mayBe(b Address) bool {
	return a.Namespace == b.Namespace || a.Namespace == "" || b.Namespace == ""
}

// matcher is one way to tell that two objects of one name are the same. It pairs them only if exactly one candidate
// matches.
type matcher struct {
	// Two objects match if their keys are equal and holds is true. The key avoids comparing all pairs.
	key   func(Address) string
	holds func(a, b Address) bool
	// byPath marks the matchers whose success shows that the two folder trees have the same layout.
	byPath bool
}

// likenesses has the strongest first.
var matchers = []matcher{
	{func(a Address) string { return a.Namespace + "\x00" + a.relative }, always, true},
	{func(a Address) string { return a.Namespace }, func(a, _ Address) bool { return a.Namespace != "" }, false},
	{func(a Address) string { return a.relative }, always, true},
	// One side names a subfolder, or single files.
	{noKey, func(a, b Address) bool { return endsIn(a.File, b.relative) }, true},
	{noKey, func(a, b Address) bool { return endsIn(b.File, a.relative) }, true},
	// The file was renamed.
	{func(a Address) string { return path.Dir(a.relative) }, always, false},
	{noKey, always, false},
}

func noKey(Address) string { return "" }

func always(_, _ Address) bool { return true }

func (like matcher) group(all []Address) map[string][]int {
	groups := map[string][]int{}
	for i, a := range all {
		groups[like.key(a)] = append(groups[like.key(a)], i)
	}
	return groups
}

func endsIn(file, relative string) bool {
	return strings.HasSuffix("/"+filepath.ToSlash(filepath.Clean(file)), "/"+relative)
}

// candidates are the objects of one kind and name, before and after an edit.
type candidates struct {
	old, now []Address
	// newOf and oldOf have the pairs, by index.
	newOf, oldOf map[int]int
	isAligned    bool
}

// pair maps the index of each new object to that of the old object that it updates.
func pair(old, now []Address) (map[int]int, error) {
	n := candidates{old: old, now: now, newOf: map[int]int{}, oldOf: map[int]int{}}
	for _, like := range matchers {
		n.pairBy(like)
	}
	for i := range now {
		if err := n.doubt(i); err != nil {
			return nil, err
		}
	}
	return n.oldOf, nil
}

func (n *candidates) pairBy(like matcher) {
	olds, nows := like.group(n.old), like.group(n.now)
	for i, a := range n.now {
		if _, isPaired := n.oldOf[i]; isPaired {
			continue
		}
		at, isSure := only(olds[like.key(a)], func(old int) bool { return a.mayBe(n.old[old]) && like.holds(a, n.old[old]) })
		if !isSure {
			continue
		}
		old := n.old[at]
		_, hasNoRival := only(nows[like.key(a)],
			func(now int) bool { return old.mayBe(n.now[now]) && like.holds(n.now[now], old) })
		if _, isTaken := n.newOf[at]; !isTaken && hasNoRival {
			n.oldOf[i], n.newOf[at] = at, i
			n.isAligned = n.isAligned || like.byPath
		}
	}
}

// only returns the index that passes the test, if exactly one does.
func only(indexes []int, test func(int) bool) (index int, ok bool) {
	first := slices.IndexFunc(indexes, test)
	if first < 0 {
		return 0, false
	}
	return indexes[first], !slices.ContainsFunc(indexes[first+1:], test)
}

func matching(all []Address, wanted Address, holds func(Address) bool) (indexes []int) {
	for i, a := range all {
		if a.mayBe(wanted) && holds(a) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// doubt returns an error if an unpaired object might still be an update of an old one. If both trees have the same
// layout, an object at a new path is simply new.
func (n *candidates) doubt(i int) error {
	if _, isPaired := n.oldOf[i]; isPaired {
		return nil
	}
	a := n.now[i]
	isPossible := func(now, old Address) bool { return !n.isAligned || now.relative == old.relative }
	candidates := matching(n.old, a, func(old Address) bool { return isPossible(a, old) })
	candidates = slices.DeleteFunc(candidates, func(at int) bool { _, isTaken := n.newOf[at]; return isTaken })
	if len(candidates) == 0 {
		return nil
	}
	const remedy = "lay both sides out alike, name the namespaces, or take one folder at a time"
	what := a.Kind + " " + plaintext.Quote(a.Name)
	if len(candidates) > 1 {
		return fmt.Errorf("the %s in %s could continue %s: %s", what, a.File, places(n.old, candidates), remedy)
	}
	old := n.old[candidates[0]]
	rivals := matching(n.now, old, func(now Address) bool { return isPossible(now, old) })
	return fmt.Errorf("the %s in %s could be continued by %s: %s", what, old.File, places(n.now, rivals), remedy)
}

func places(all []Address, indexes []int) string {
	const maxNamed = 5
	var names []string
	for _, i := range indexes[:min(len(indexes), maxNamed)] {
		name := "the one in " + all[i].File
		if all[i].Namespace != "" {
			name += " (namespace " + plaintext.Quote(all[i].Namespace) + ")"
		}
		names = append(names, name)
	}
	return strings.Join(names, " or ")
}

func sortedSubjects[T any](bySubject map[Subject]T) []Subject {
	return slices.SortedFunc(maps.Keys(bySubject),
		func(a, b Subject) int { return strings.Compare(a.Name+"/"+a.Kind, b.Name+"/"+b.Kind) })
}
