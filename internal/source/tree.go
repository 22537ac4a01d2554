package source

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
)

// digest changes whenever one of its texts does, apart from their line ends, which git may convert.
type digest [sha256.Size]byte

func (d digest) with(texts ...string) digest {
	for _, text := range texts {
		d = sha256.Sum256(append(d[:], strings.ReplaceAll(text, "\r\n", "\n")...))
	}
	return d
}

func (d digest) and(other digest) digest { return sha256.Sum256(append(d[:], other[:]...)) }

// traits say what a text may hold. They are cheap to tell, so that the other files of a repository need not be parsed.
type traits uint8

const (
	// mentions is the one test of relevance: the text names ZooKeeper or Solr, even misspelt.
	mentions traits = 1 << iota
	deployers
	// folderReaders are the deployers that decide which folders are deployed.
	folderReaders
	namespaces
	// referents are the objects that a deployer may name.
	referents
)

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// hasWord ignores case.
func hasWord(text string, words ...string) bool { return containsAny(strings.ToLower(text), words...) }

var kindKey = regexp.MustCompile(`^kind["']?\s*:\s*["']?(Namespace|ConfigMap|Secret)\b`)

func traitsOf(text string) (found traits) {
	if hasWord(text, "zooke", "zokeep", "pravega", "solr") {
		found |= mentions
	}
	if strings.Contains(text, "kustomize.toolkit.fluxcd.io/v") || strings.Contains(text, "argoproj.io/v") && strings.Contains(text, "Application") {
		found |= deployers | folderReaders
	}
	if containsAny(text, "helm.toolkit.fluxcd.io/v", "fluxcd.controlplane.io/v", "helm.cattle.io/v", "helm.crossplane.io/v") {
		found |= deployers
	}
	if containsAny(text, "source.toolkit.fluxcd.io/v", "source.extensions.fluxcd.io/v", "configMapGenerator", "secretGenerator") {
		found |= referents
	}
	for at := strings.Index(text, "kind"); at >= 0; at = strings.Index(text, "kind") {
		if kind := kindKey.FindStringSubmatch(text[at:min(at+40, len(text))]); kind != nil && kind[1] == "Namespace" {
			found |= namespaces
		} else if kind != nil {
			found |= referents
		}
		text = text[at+1:]
	}
	return found
}

// namesACluster reports whether a text has one of the two kinds, or their API groups.
func namesACluster(text string) bool {
	return hasWord(text, "zookeepercluster", "solrcloud", "pravega.io/")
}

// tree is a repository. A path that a file names is read only if the path is inside the repository.
type tree struct {
	*side
	fs   fileSystem
	root string
	// copied has the repository's path for each file of an artifact.
	copied map[string]string

	files          map[string]*file
	kustomizations map[string]*kustomization
	charts         map[chartKey]*chart
}

// file holds the traits and the digest of a file. Goroutines may share a file.
type file struct {
	path   string
	traits traits
	sum    digest
	err    error
	// isObject is set if it starts a Kubernetes object in the usual way.
	isObject bool
	// names has the names that the referents in the file may have.
	names []string
	// content reads it again, unless it was worth keeping. Even with an error it returns a File.
	content func() *manifest.File
	headers func() []manifest.Header
}

func (t *tree) resolve(path string) (string, fs.FileMode, error) {
	if !isInRepository(t.root, path) {
		return "", 0, errOutside
	}
	resolved, mode, err := t.fs.resolve(path)
	if err == nil && !isInRepository(t.root, resolved) {
		return "", 0, errOutside
	}
	return resolved, mode, err
}

func (t *tree) exists(path string) bool {
	_, _, err := t.resolve(path)
	return err == nil
}

// open takes only a regular file, and so never waits on a pipe.
func (t *tree) open(path string) (*file, error) {
	if f := t.files[path]; f != nil {
		return f, nil
	}
	resolved, mode, err := t.resolve(path)
	if err == nil && !mode.IsRegular() {
		err = errors.New("it is not a regular file")
	}
	if err != nil {
		return nil, err
	}
	return t.openResolved(resolved), nil
}

func (t *tree) openResolved(path string) *file {
	if t.files[path] == nil {
		t.files[path] = t.index(t.load(path))
	}
	return t.files[path]
}

// load keeps the content only if it will probably be needed. Goroutines may call it at once.
func (t *tree) load(path string) *file {
	original := cmp.Or(t.copied[path], path)
	read := func() (*manifest.File, error) {
		opened, err := t.fs.read(path)
		if err != nil {
			return manifest.New(t.shown(original), ""), manifest.WithoutPath(err)
		}
		defer func() { _ = opened.Close() }()
		// Without a buffer, a typical manifest would take five read calls.
		return manifest.Read(t.shown(original), bufio.NewReader(opened), t.isOld && t.commit == nil)
	}
	content, err := read()
	f := t.newFile(original, content, err)
	if f.traits&(mentions|deployers) == 0 {
		f.content = func() *manifest.File { content, _ := read(); return content }
	} else if t.commit != nil || !t.isOld {
		_ = t.spend(&t.held, len(content.Text()), maxHeld, "the files about ZooKeeper, Solr, Flux and Argo CD have")
	}
	return f
}

func (s *side) newFile(path string, content *manifest.File, err error) *file {
	f := &file{path: path, traits: traitsOf(content.Text()), sum: digest{}.with(content.Text()), err: err}
	f.content, f.isObject = func() *manifest.File { return content }, strings.Contains("\n"+content.Text(), "\napiVersion:")
	f.headers = sync.OnceValue(func() (all []manifest.Header) {
		for d := range f.content().Split() {
			headers, _ := s.headers(d)
			all = append(all, headers...)
		}
		return all
	})
	if f.traits&referents != 0 {
		for name := range referentsIn(content) {
			f.names = append(f.names, name)
		}
	}
	return f
}

// index lets deployers find the objects in a file.
func (s *side) index(f *file) *file {
	for _, name := range f.names {
		s.named[name] = append(s.named[name], f.path)
	}
	s.traits |= f.traits
	return f
}

func (s *side) remember(path string, content *manifest.File, err error) *file {
	return s.index(s.newFile(path, content, err))
}

// headers parses one large document at a time.
func (s *side) headers(d *manifest.Document) ([]manifest.Header, error) {
	if len(d.Text()) > maxObject/8 {
		s.largeDocument.Lock()
		defer s.largeDocument.Unlock()
	}
	return d.Headers()
}

// mappings parses a file of settings or values.
func (s *side) mappings(f *manifest.File) (objects []*manifest.Object, _ error) {
	if len(f.Text()) > maxObject {
		return nil, unsupported("%s has more than %d MiB: %s", f.Path, maxObject>>20, renderYourself)
	}
	for d := range f.Split() {
		if err := d.ParseTemplate(); err != nil {
			return nil, broken("%v", f.Describe(err))
		}
		objects = append(objects, d.Objects()...)
	}
	return objects, nil
}

// walk visits the entries below a resolved folder, in order, and enters the folders for which visit returns true.
func (t *tree) walk(folder string, visit func(path string, mode fs.FileMode) bool) {
	entries, err := t.fs.list(folder)
	if err != nil {
		visit(folder, fs.ModeIrregular)
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if path := filepath.Join(folder, name); name != ".git" && t.ctx.Err() == nil && visit(path, entries[name]) && entries[name].IsDir() {
			t.walk(path, visit)
		}
	}
}
