package source

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// AcceptTrailer is the key of the commit trailer that stands for --accept.
const AcceptTrailer = "Zookeeper-Accept"

// commit is the merge base, in the place of the work tree. Git only lists and prints its files, so no hook or filter
// runs, and neither the work tree nor git's own records change.
type commit struct {
	*run
	listing
	root, id string
	// tip is the commit that Base names. isMergeBase is false if HEAD shares no history with it.
	tip         string
	isMergeBase bool
	blobs       map[string]blob
	// opaque has the submodules and filtered files that have changed, and whose old content is not known, with the reason.
	opaque map[string]string

	mutex   sync.Mutex
	readers map[string]*blobReader
}

type blob struct {
	// repository is the work tree or one of its submodules. It is empty if the file on disk is used instead.
	repository, id string
	size           int64
}

func (r *run) gitCommand(folder string, args ...string) *exec.Cmd {
	command := exec.CommandContext(r.ctx, "git", append([]string{"-C", folder, "-c", "core.fsmonitor=false"}, args...)...)
	// A partial clone would download what it lacks.
	command.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	return command
}

func (r *run) git(folder string, args ...string) (string, error) {
	output, err := r.gitCommand(folder, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return "", fmt.Errorf("git says: %s", bytes.TrimSpace(exit.Stderr))
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

// openBase takes the repository of the values, since their chart may come from elsewhere, or else that of the paths.
func (r *run) openBase(paths []string) (_ *commit, err error) {
	if slices.Contains(paths, manifest.Stdin) {
		return nil, errors.New("git has no old version of standard input: render the old manifests too, and pass them with --old")
	}
	c := &commit{run: r, listing: listing{}, blobs: map[string]blob{}, opaque: map[string]string{}, readers: map[string]*blobReader{}}
	for _, path := range slices.Concat(r.Values, paths) {
		root, isGit := repositoryOf(path)
		if isGit {
			c.root = cmp.Or(c.root, root)
		}
		if c.root != root && len(r.Values) == 0 {
			return nil, fmt.Errorf("%s is in no git work tree, or in another than the other paths", path)
		}
	}
	if c.root == "" {
		return nil, errors.New("neither the chart nor its values are in a git work tree")
	}
	c.tip, err = r.git(c.root, "rev-parse", "--verify", "--quiet", "--end-of-options", r.Base+"^{commit}")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, fmt.Errorf("git cannot find the commit %s: in CI, fetch the whole history", plaintext.Quote(r.Base))
	}
	if err != nil {
		return nil, err
	}
	shared, _ := r.git(c.root, "merge-base", c.tip, "HEAD")
	c.id, c.isMergeBase, c.listing[c.root] = cmp.Or(shared, c.tip), shared != "", map[string]fs.FileMode{}
	return c, c.add(c.root, c.id)
}

// add lists a commit of the work tree or of a submodule.
func (c *commit) add(repository, id string) error {
	entries, err := c.git(repository, "ls-tree", "-r", "-z", "--long", "--full-tree", id)
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(entries, "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		fields, path := strings.Fields(about), filepath.Join(repository, name)
		switch {
		case len(fields) < 4 || !isInRepository(repository, path):
		case fields[1] == "commit":
			c.addSubmodule(repository, name, fields[2])
		default:
			b := blob{repository: repository, id: fields[2]}
			_, _ = fmt.Sscan(fields[3], &b.size)
			c.blobs[path] = b
			c.listing.add(c.root, path, map[string]fs.FileMode{"120000": fs.ModeSymlink}[fields[0]])
		}
	}
	return c.addFiltered(repository)
}

func (c *commit) addSubmodule(repository, name, id string) {
	path := filepath.Join(repository, name)
	_, notCheckedOut := os.Lstat(filepath.Join(path, ".git"))
	if notCheckedOut == nil && c.add(path, id) == nil {
		return
	}
	if now, _ := c.git(repository, "rev-parse", "--verify", "--quiet", ":0:"+name); now != id || notCheckedOut == nil {
		c.opaque[path] = "it is a submodule whose old commit is not here: check out the submodules with their history"
	}
}

// addFiltered uses the work tree's copy of the files under a filter such as git-crypt or LFS, whose blobs are not
// their content. Git's index tells whether such a file has changed, since git itself would run the filter.
func (c *commit) addFiltered(repository string) error {
	entries, err := c.git(repository, "ls-files", "--stage", "--debug", "-z", "--", ":(exclude,attr:!filter)")
	indexed := map[string]string{}
	for entries != "" {
		entry, rest, _ := strings.Cut(entries, "\x00")
		const linesOfDebug = 5
		lines := strings.SplitAfterN(rest, "\n", linesOfDebug+1)
		about, name, _ := strings.Cut(entry, "\t")
		indexed[filepath.Join(repository, name)], entries = about+strings.Join(lines[:min(linesOfDebug, len(lines))], ""), ""
		if len(lines) > linesOfDebug {
			entries = lines[linesOfDebug]
		}
	}
	for path, record := range indexed {
		b, isOld := c.blobs[path]
		info, missing := os.Lstat(path)
		if !isOld || missing == nil && !info.Mode().IsRegular() {
			continue
		}
		if missing != nil || !strings.Contains(record, b.id) || !strings.Contains(record, fmt.Sprintf("mtime: %d:", info.ModTime().Unix())) ||
			!strings.Contains(record, fmt.Sprintf("size: %d\t", info.Size())) {
			c.opaque[path] = isFiltered
		}
		if missing == nil {
			c.blobs[path] = blob{}
		}
	}
	return err
}

const isFiltered = "it is under a git filter, so its old content is not known: check out the base elsewhere, and pass that with --old"

func (c *commit) resolve(path string) (string, fs.FileMode, error) {
	const maxLinks = 40
	for range maxLinks {
		if _, isBelow := below(c.root, path); !isBelow {
			return disk{}.resolve(path)
		}
		existing := path
		_, mode, err := c.listing.resolve(existing)
		for ; err != nil; _, mode, err = c.listing.resolve(existing) {
			existing = filepath.Dir(existing)
		}
		if mode != fs.ModeSymlink {
			return c.listing.resolve(path)
		}
		target, err := c.content(c.blobs[existing])
		if err != nil {
			return "", 0, err
		}
		if path = string(target) + path[len(existing):]; !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(existing), path)
		}
		path = filepath.Clean(path)
	}
	return "", 0, errors.New("its symbolic links form a loop")
}

func (c *commit) list(folder string) (map[string]fs.FileMode, error) {
	if _, isBelow := below(c.root, folder); !isBelow {
		return disk{}.list(folder)
	}
	return c.listing[folder], nil
}

// read asks git only for a file that differs from the work tree's.
func (c *commit) read(path string) (io.ReadCloser, error) {
	b := c.blobs[path]
	if b.repository == "" {
		return os.Open(path)
	}
	if b.size > maxChartSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxChartSize>>20)
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() == b.size {
		content, _ := os.ReadFile(path)
		if fmt.Sprintf("%x", sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", b.size), content...))) == b.id {
			return io.NopCloser(bytes.NewReader(content)), nil
		}
	}
	content, err := c.content(b)
	if err != nil {
		c.stop(fmt.Errorf("--base: git lacks the old content of %s: clone without --filter", path))
	}
	return io.NopCloser(bytes.NewReader(content)), err
}

// blobReader is a running "git cat-file --batch". It answers an ID with a line, the content, and a line break.
type blobReader struct {
	ids      io.Writer
	contents *bufio.Reader
}

func (c *commit) content(b blob) ([]byte, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.readers[b.repository] == nil {
		command := c.gitCommand(b.repository, "cat-file", "--batch")
		ids, contents, err := c.start(command)
		if err != nil {
			return nil, err
		}
		c.readers[b.repository] = &blobReader{ids, bufio.NewReader(contents)}
	}
	reader := c.readers[b.repository]
	_, _ = fmt.Fprintln(reader.ids, b.id)
	if line, err := reader.contents.ReadString('\n'); err != nil || strings.HasSuffix(line, " missing\n") {
		return nil, fs.ErrNotExist
	}
	content := make([]byte, b.size+1)
	_, err := io.ReadFull(reader.contents, content)
	return content[:b.size], err
}

// start runs a program that answers requests, until the run ends.
func (r *run) start(command *exec.Cmd) (io.Writer, io.Reader, error) {
	requests, inErr := command.StdinPipe()
	answers, outErr := command.StdoutPipe()
	if err := cmp.Or(inErr, outErr, command.Start()); err != nil {
		return nil, nil, err
	}
	go func() { <-r.ctx.Done(); _ = command.Wait() }()
	return requests, answers, nil
}

// report adds what only git can tell. isInput reports whether a cluster is rendered from a file.
func (c *commit) report(to *Result, s *side, isInput func(path string) bool) {
	trailers, _ := c.git(c.root, "log", "--no-show-signature", "--format=%(trailers:key="+AcceptTrailer+",valueonly,unfold)", c.tip+"..HEAD")
	for line := range strings.Lines(trailers) {
		to.Accepted = append(to.Accepted, strings.Split(strings.TrimSpace(line), ",")...)
	}
	for path, reason := range c.opaque {
		if s.covers(path) && (reason != isFiltered || manifest.IsManifestName(path)) || isInput(path) {
			to.Unrendered = append(to.Unrendered, Unrendered{File: s.shown(path), Reason: reason, MayHaveChanged: true})
		}
	}
	if !c.isMergeBase {
		to.Caveats = append(to.Caveats, fmt.Sprintf("%s and HEAD have no commit in common here, as in a shallow clone, so what has changed on %[1]s counts too", c.Base))
	}
	settings := func(files fileSystem) digest {
		if f, err := s.newTree(files, c.root).open(filepath.Join(c.root, SettingsFile)); err == nil {
			return f.sum
		}
		return digest{}
	}
	if settings(c) != settings(disk{}) {
		to.Caveats = append(to.Caveats, "the branch changes "+SettingsFile+", which decides what this plan reads and accepts")
	}
	if c.id == c.tip {
		return
	}
	var moved []string
	names, _ := c.git(c.root, "diff-tree", "-r", "-z", "--name-only", c.id, c.tip)
	for name := range strings.SplitSeq(names, "\x00") {
		if path := filepath.Join(c.root, name); isInput(path) {
			moved = append(moved, s.shown(path))
		}
	}
	if moved != nil {
		to.Caveats = append(to.Caveats, fmt.Sprintf("since the merge base, %s has changed what a cluster is rendered from (%s), so the merged result may differ: "+
			"merge or rebase, and plan again", c.Base, plaintext.List(moved[:min(len(moved), 5)], len(moved))))
	}
}
