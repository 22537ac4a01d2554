package render

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

// Base is a commit's files, in the workspace. Git only lists and prints them, so no hook or filter runs, and
// neither the work tree nor git's own records change.
type Base struct {
	workTree, folder string
	// Note is set if the commit is not the one from which HEAD has branched.
	Note string
}

// OpenBase copies the commit at which HEAD left ref. The repository is that of the values, since their chart may come
// from elsewhere, or else that of the paths.
func OpenBase(ctx context.Context, ref string, paths, values []string, workspace *Workspace) (_ *Base, err error) {
	b := &Base{}
	for _, path := range slices.Concat(values, paths) {
		repository := manifest.RepositoryOf(nearestExisting(path))
		if repository.IsGit && b.workTree == "" {
			b.workTree = repository.Root
		}
		if b.workTree != repository.Root && len(values) == 0 {
			return nil, fmt.Errorf("%s is in no git work tree, or in another than the other paths", path)
		}
	}
	if b.workTree == "" {
		return nil, errors.New("neither the chart nor its values are in a git work tree")
	}
	commit, err := b.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, fmt.Errorf("git knows no commit %s: in CI, fetch the whole history", plaintext.Quote(ref))
	}
	if err != nil {
		return nil, err
	}
	if shared, err := b.git(ctx, "merge-base", strings.TrimSpace(commit), "HEAD"); err == nil {
		commit = shared
	} else {
		b.Note = fmt.Sprintf("%s and HEAD have no commit in common here, as in a shallow clone, so what has changed on %[1]s counts too", ref)
	}
	listing, err := b.git(ctx, "ls-tree", "-r", "-z", "--long", "--full-tree", strings.TrimSpace(commit))
	if err != nil {
		return nil, err
	}
	if b.folder, err = workspace.newFolder(); err != nil {
		return nil, err
	}
	if b.folder, err = manifest.RealPath(b.folder); err == nil {
		err = b.write(ctx, blobsToCopy(listing))
	}
	return b, err
}

func (b *Base) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "git", append([]string{"-C", b.workTree}, args...)...)
	// A partial clone would download what it lacks.
	command.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	return command
}

func (b *Base) git(ctx context.Context, args ...string) (string, error) {
	said, err := b.command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return "", fmt.Errorf("git says: %s", bytes.TrimSpace(exit.Stderr))
	}
	return string(said), err
}

type blob struct {
	name, id string
	size     int64
	isLink   bool
}

// blobsToCopy leaves out the files that no rendering reads, which in most repositories are most.
func blobsToCopy(listing string) (blobs []blob) {
	sources := sets.New[string]()
	for entry := range strings.SplitSeq(listing, "\x00") {
		var (
			b          blob
			mode, kind string
		)
		about, name, _ := strings.Cut(entry, "\t")
		if _, err := fmt.Sscan(about, &mode, &kind, &b.id, &b.size); err != nil || kind != "blob" || b.size > maxChartSize {
			continue
		}
		b.name, b.isLink = name, mode == "120000"
		blobs = append(blobs, b)
		if base := path.Base(name); base == manifest.ChartFile || slices.Contains(manifest.KustomizationFiles, base) {
			sources.Insert(path.Dir(name))
		}
	}
	return slices.DeleteFunc(blobs, func(b blob) bool {
		folder := path.Dir(b.name)
		for !sources.Has(folder) && folder != path.Dir(folder) {
			folder = path.Dir(folder)
		}
		return !sources.Has(folder) && !b.isLink && !manifest.HasManifestExtension(b.name) && path.Ext(b.name) != ".tgz"
	})
}

func (b *Base) write(ctx context.Context, blobs []blob) error {
	root, err := os.OpenRoot(b.folder)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	// This marks the folder as the repository's root.
	if err := root.Mkdir(".git", 0o700); err != nil {
		return err
	}
	var ids strings.Builder
	for _, blob := range blobs {
		ids.WriteString(blob.id + "\n")
	}
	ctx, cancel := context.WithCancel(ctx)
	command := b.command(ctx, "cat-file", "--batch")
	command.Stdin = strings.NewReader(ids.String())
	pipe, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	// Once all is read, or reading has failed, git's own status adds nothing.
	defer func() { cancel(); _ = command.Wait() }()
	contents := bufio.NewReader(pipe)
	for i := 0; i < len(blobs) && err == nil; i++ {
		err = blobs[i].copy(contents, root)
	}
	return err
}

// copy takes the next of what "git cat-file --batch" prints: a line, the content, and a line break.
func (b blob) copy(from *bufio.Reader, to *os.Root) error {
	content := make([]byte, b.size+1)
	if line, err := from.ReadString('\n'); err != nil || strings.HasSuffix(line, " missing\n") {
		return fmt.Errorf("git lacks the old content of %s: clone without --filter", b.name)
	}
	if _, err := io.ReadFull(from, content); err != nil {
		return err
	}
	name := filepath.FromSlash(b.name)
	if err := to.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	if b.isLink {
		return to.Symlink(string(content[:b.size]), name)
	}
	return to.WriteFile(name, content[:b.size], 0o600)
}

func nearestExisting(path string) string {
	for _, err := os.Stat(path); err != nil && path != filepath.Dir(path); _, err = os.Stat(path) {
		path = filepath.Dir(path)
	}
	return path
}

// then returns where a path of the work tree is in the copy, and whether it exists there. A path outside the work tree
// stays as it is.
func (b *Base) then(path string) (_ string, exists bool) {
	existing := nearestExisting(path)
	resolved, _ := manifest.RealPath(existing)
	rest, _ := filepath.Rel(existing, path)
	relative, err := filepath.Rel(b.workTree, filepath.Join(resolved, rest))
	if err != nil || !filepath.IsLocal(relative) {
		return path, true
	}
	path = filepath.Join(b.folder, relative)
	_, err = os.Lstat(path)
	return path, err == nil
}

// Has reports whether the commit has a path of the work tree.
func (b *Base) Has(path string) bool {
	then, exists := b.then(path)
	return exists && then != path
}

// Render renders the paths as they were. Its files have the names that they would have in the work tree.
func (b *Base) Render(ctx context.Context, paths []string, options Options) (*Result, error) {
	existing := func(paths []string) (kept []string) {
		for _, path := range paths {
			if then, exists := b.then(path); exists {
				kept = append(kept, then)
			}
		}
		return kept
	}
	hadValues := len(options.Values) > 0
	options.Values, options.Charts, options.BorrowFrom = existing(options.Values), maps.Clone(options.Charts), b.workTree
	for name, chart := range options.Charts {
		if then, exists := b.then(chart); exists {
			options.Charts[name] = then
		}
	}
	if paths = existing(paths); len(paths) == 0 || hadValues && len(options.Values) == 0 {
		// The chart, or this environment of it, is new.
		return &Result{}, nil
	}
	result, err := Paths(ctx, paths, options)
	if err != nil {
		return nil, err
	}
	inWorkTree := func(path *string) {
		if relative, err := filepath.Rel(b.folder, *path); err == nil && filepath.IsLocal(relative) {
			*path = manifest.Shown(filepath.Join(b.workTree, relative))
		}
	}
	for _, input := range result.Inputs {
		inWorkTree(&input.File.Path)
	}
	for i := range result.Unrendered {
		source := &result.Unrendered[i]
		inWorkTree(&source.File)
		source.Reason = strings.ReplaceAll(source.Reason, b.folder, manifest.Shown(b.workTree))
	}
	return result, nil
}
