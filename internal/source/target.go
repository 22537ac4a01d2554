package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/tools"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// inputs sums up all that something is rendered from.
type inputs struct {
	traits traits
	sum    digest
}

func (in *inputs) has(oneOf traits) bool { return in.traits&oneOf != 0 }

func (in *inputs) include(more inputs) {
	in.traits, in.sum = in.traits|more.traits, in.sum.and(more.sum)
}

// note adds texts to the digest. The texts hold no object, but can make the target relevant.
func (in *inputs) note(texts ...string) {
	for _, text := range texts {
		in.include(inputs{traitsOf(text) & mentions, digest{}.with(text)})
	}
}

// target is one thing that gets applied: what a deployer names, or else a root.
type target struct {
	*tree
	inputs
	// deployer is nil for a root.
	deployer *object
	root     *target
	by       tools.Deployer

	// The next fields are set only for roots. path is the root's own file. A pinned root is kept even if another target
	// reads it.
	path, shownAs       string
	isPinned, isDropped bool
	isChart             bool
	// isTentative is set on the old side if it may never have been applied. Its clusters are updated, but never deleted.
	isTentative bool

	// steps render the target. finish runs before the steps, and reads objects of other targets. unread is a file that
	// has not been needed yet.
	steps  []func() ([]Input, error)
	finish []func()
	unread *file
	files  []Input
	// err says why the target's objects are unknown. uncertainty says why the objects may be incomplete, and
	// uncertainSum is the digest of the inputs that the missing objects depend on.
	err          error
	uncertainty  string
	uncertainSum digest
	// secrets is the digest of the variables' sources that are not read.
	secrets digest
	notes   []string

	// release is zero unless Helm installs it. substitutes has the charts that replace those from a registry.
	release     release
	substitutes []substitute
	// unknown has the deployer's fields that are neither followed nor harmless.
	unknown map[string]unknownField
	// isUnreadable is set if the deployer itself cannot be parsed, so that none of its fields can be compared.
	isUnreadable bool

	// matters is set if it mentions ZooKeeper or Solr, or a target below it does.
	matters, isRendered, isFinishing, isParsed bool
	objects                                    []*object
	referents                                  map[string][]*manifest.Document
	// peer is the same target on the other side. isSkipped is set if that has the same inputs, so that neither is rendered.
	peer      *target
	isSkipped bool
}

func (tr *tree) newRoot(path string) *target {
	t := &target{tree: tr, path: path}
	t.root = t
	tr.targets, tr.readers[path] = append(tr.targets, t), append(tr.readers[path], t)
	return t
}

// claim keeps a file from being a root.
func (t *target) claim(paths ...string) {
	for _, path := range paths {
		t.readers[path] = append(t.readers[path], t)
	}
}

func (t *target) read(f *file) {
	t.claim(f.path)
	t.include(inputs{f.traits, f.sum})
}

func (t *target) fail(err error) { t.err = cmp.Or(t.err, err) }

const maxName = 100

// name is empty for a root.
func (t *target) name() string {
	if t.deployer == nil {
		return ""
	}
	return plaintext.Clip(t.deployer.Kind+" "+strings.TrimPrefix(t.deployer.Namespace+"/"+t.deployer.Name, "/"), 2*maxName)
}

// file is the path under which its objects are reported.
func (t *target) file() string {
	if t.deployer != nil && t.shownAs == "" {
		t.shownAs, _ = locate(t.deployer.Ref, fieldpath.Parse("kind"))
	}
	return cmp.Or(t.shownAs, t.shown(t.path))
}

func (t *target) complete() {
	if !t.isFinishing {
		t.isFinishing = true
		for _, finish := range t.finish {
			finish()
		}
		t.finish, t.isFinishing = nil, false
	}
}

func renderAll(targets []*target) {
	for _, t := range targets {
		t.complete()
	}
	// A failure stays with its target.
	_ = inParallel(targets, func(t *target) error {
		if t.render(); t.other != nil || t.has(deployers) {
			t.parse()
		}
		return nil
	})
}

func (t *target) render() {
	if t.isRendered {
		return
	}
	t.isRendered = true
	if t.unread != nil {
		t.files = []Input{{File: t.unread.content()}}
	}
	for _, step := range t.steps {
		if t.err == nil {
			files, err := step()
			t.files, t.err = append(t.files, files...), err
		}
	}
	if t.err != nil {
		t.files = nil
	}
}

// rendering is what is kept of the output of kustomize or Helm: the documents to check, and those to follow.
type rendering struct{ mentioning, others string }

func (t *target) keep(output string, err error) (rendering, error) {
	var mentioning, others strings.Builder
	for d := range manifest.New("", output).Split() {
		to, found := &others, traitsOf(d.Text())
		if found&mentions != 0 {
			to = &mentioning
		}
		size := sizeOf(d.Text())
		if size > maxObject && found&^referents != 0 {
			t.stop(fmt.Errorf("%s renders an object of more than %d MiB or %d values", t.file(), maxObject>>20, maxObject/minValueSize))
		}
		if found == 0 || size > maxObject {
			continue
		}
		if err := t.spend(&t.rendered, size, maxRendered, "the rendered objects have"); err != nil {
			return rendering{}, err
		}
		to.WriteString("---\n" + strings.TrimSuffix(d.Text(), "\n") + "\n")
	}
	return rendering{mentioning.String(), others.String()}, err
}

func (t *target) filesOf(r rendering, namespace string, origin *manifest.Origin) (files []Input) {
	if t.deployer != nil {
		origin.Deployer = t.deployer.Ref
	}
	for _, text := range []string{r.mentioning, r.others} {
		if text != "" {
			f := manifest.New(t.file(), text)
			f.Origin, f.Namespace, f.Deployer = origin, namespace, t.by
			files = append(files, Input{File: f})
		}
	}
	return files
}

// parse finds the objects that a plan tracks.
func (t *target) parse() {
	if t.isParsed {
		return
	}
	t.isParsed = true
	wanted := deployers
	if t.other != nil {
		wanted |= mentions | namespaces
	}
	for _, input := range t.files {
		if input.Err != nil && t.isOld {
			t.fail(broken("%v", input.File.Describe(input.Err)))
		}
		for d := range input.File.Split() {
			found := traitsOf(d.Text())
			if input.Err != nil || found&wanted == 0 {
				continue
			}
			headers, err := t.headers(d)
			if err != nil && (found&deployers != 0 || t.isOld && namesACluster(d.Text())) {
				t.fail(broken("%v", input.File.Describe(err)))
			}
			for _, h := range headers {
				t.addObject(h)
			}
		}
	}
}

func (t *target) addObject(h manifest.Header) {
	_, isDeployer := deployerKinds[h.GroupKind]
	switch {
	case h.Name == "":
		return
	case h.GroupKind == namespaceKind, h.GroupKind == crdKind:
		h.Namespace = ""
	// A dump has the clusters themselves.
	case h.IsCheckedKind, isDeployer && (!h.IsStored || !t.isOld || t.commit != nil):
		h.Namespace = cmp.Or(h.Namespace, h.File().Namespace, t.Namespace)
	default:
		return
	}
	t.objects = append(t.objects, &object{Header: h, holder: t})
}

// addDeployers leaves out one that deploys itself, as Flux's own Kustomization does.
func (t *target) addDeployers() (added []*target) {
	t.objects = slices.DeleteFunc(t.objects, func(o *object) bool {
		for above := t.deployer; above != nil; above = above.holder.deployer {
			if above.key() == o.key() {
				return true
			}
		}
		return false
	})
	for _, o := range t.objects {
		if _, isDeployer := deployerKinds[o.GroupKind]; isDeployer {
			o.deploys = &target{tree: t.root.tree, deployer: o, root: t.root, secrets: t.secrets}
			added = append(added, o.deploys)
		}
	}
	if t.targets = append(t.targets, added...); t.deployers.Add(int64(len(added))) > maxDeployers {
		t.stop(fmt.Errorf("there are more than %d deployers: name a smaller PATH, or pass --exclude", maxDeployers))
	}
	return added
}

// follow reads what a deployer names.
func (t *target) follow() {
	if t.deployer == nil {
		return
	}
	o, err := t.deployer.Parse()
	if err != nil {
		t.note(t.deployer.Text())
		t.isUnreadable = true
		t.markUnsupported(t.tree.root, t.deployer.Text(), broken("%v", t.deployer.File().Describe(err)))
		return
	}
	t.traits |= traitsOf(fmt.Sprint(o.GetName(), o.Object["spec"])) & mentions
	if manifest.VariableIn(o.Text()) != "" {
		t.sum = t.sum.and(t.secrets)
	}
	t.classifyAnnotations(o)
	deployerKinds[t.deployer.GroupKind](t, o)
}

// unrendered returns what is not known of the target, and the digest of what that depends on.
func (t *target) unrendered() (u Unrendered, sum digest) {
	u, sum = Unrendered{File: t.file(), Name: t.name(), Reason: t.uncertainty}, t.uncertainSum
	if t.err != nil {
		known, isKnown := errors.AsType[*failure](t.err)
		u.Reason, u.IsBroken, sum = t.err.Error(), !isKnown || known.isBroken, t.sum
	}
	if u.Reason != "" && t.deployer != nil {
		u.File, u.Line = locate(t.deployer.Ref, fieldpath.Parse("kind"))
	}
	return u, sum
}

func locate(ref manifest.Ref, field fieldpath.Path) (file string, line int) {
	o, err := ref.Parse()
	if err != nil {
		return ref.File().Path, 0
	}
	at := o.Source(field)
	return at.File, at.Line
}

// isRelevant also holds if the target's failure hides deployers, any of which may lead to a cluster.
func (t *target) isRelevant() bool {
	return t.matters || t.peer != nil && t.peer.matters || t.err != nil && t.has(deployers) && t.side.traits&mentions != 0
}

// report adds the new side's files, and what could not be rendered of it.
func (s *side) report(to *Result) {
	for _, t := range s.live() {
		isUnchanged := s.commit != nil && t.isUnchanged()
		for _, input := range t.files {
			if !isUnchanged && (t.isPinned || input.Err != nil || traitsOf(input.File.Text())&mentions != 0) {
				to.Inputs = append(to.Inputs, input)
			}
		}
		if !t.isRelevant() {
			continue
		}
		to.Notes = append(to.Notes, t.notes...)
		if u, sum := t.unrendered(); u.Reason != "" {
			u.MayHaveChanged = true
			if t.peer != nil {
				_, was := t.peer.unrendered()
				u.MayHaveChanged = was != sum
			}
			u.IsBroken = u.IsBroken && !isUnchanged && (t.matters || t.peer != nil && t.peer.matters)
			to.Unrendered = append(to.Unrendered, u)
		}
	}
	slices.SortStableFunc(to.Unrendered, func(a, b Unrendered) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
}
