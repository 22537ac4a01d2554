package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli/manifest"
)

// KustomizeCommand is the hidden command that must call RunKustomize. The library cannot be stopped, nor told not to
// download, so the program runs it in a second process.
const KustomizeCommand = "run-kustomize"

// kustomizeJob is what that process reads from its standard input.
type kustomizeJob struct {
	Repository manifest.Repository
	Folder     string
	// Edited has the files to read in the place of those on disk, by real path.
	Edited map[string]string
}

func (job kustomizeJob) run(ctx context.Context) (string, error) {
	self, selfErr := os.Executable()
	encoded, jobErr := json.Marshal(job)
	if err := cmp.Or(selfErr, jobErr); err != nil {
		return "", err
	}
	// Without a PATH the library finds no git to clone with.
	rendered, err := process{
		name: "kustomize", path: self, args: []string{KustomizeCommand}, env: []string{"PATH="},
		dir: job.Repository.Root, stdin: string(encoded),
	}.run(ctx)
	if failed, is := errors.AsType[*refusal](err); is && strings.HasSuffix(strings.TrimSpace(failed.said), overALimit) {
		return "", cannot("it needs a download, a plugin or a file outside the repository: %s", pipeIn)
	}
	return rendered, err
}

// overALimit is all that the process says if it fails on one of our limits, and not on a fault.
const overALimit = "refused by zookeeper-webhook"

var errDownload = errors.New("nothing is downloaded")

// The library flattens its errors to text.
var signsOfOurLimits = []string{
	errDownload.Error(), manifest.ErrOutside.Error(), "no 'git' program", "external plugins disabled", "--enable-",
}

type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error) { return nil, errDownload }

// RunKustomize is the whole work of that process. It reports its error to stderr, as kustomize would.
func RunKustomize(stdin io.Reader, stdout, stderr io.Writer) (err error) {
	defer func() {
		if err != nil {
			_, _ = fmt.Fprintln(stderr, "\nError:", err)
		}
	}()
	var job kustomizeJob
	if err := json.NewDecoder(stdin).Decode(&job); err != nil {
		return err
	}
	http.DefaultTransport = offline{}
	options := krusty.MakeDefaultOptions()
	// Flux lets a kustomization name any file of its repository.
	options.LoadRestrictions = types.LoadRestrictionsNone
	objects, err := krusty.MakeKustomizer(options).Run(confined{filesys.MakeFsOnDisk(), job}, job.Folder)
	if err != nil {
		for _, sign := range signsOfOurLimits {
			if strings.Contains(err.Error(), sign) {
				return errors.New(overALimit)
			}
		}
		return err
	}
	rendered, err := objects.AsYaml()
	if err == nil {
		_, err = stdout.Write(rendered)
	}
	return err
}

// confined has the two methods by which the library's loader reaches a file.
type confined struct {
	filesys.FileSystem
	kustomizeJob
}

func (c confined) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if _, err := c.Repository.Resolve(path); err != nil {
		return "", "", err
	}
	return c.FileSystem.CleanedAbs(path)
}

func (c confined) ReadFile(path string) ([]byte, error) {
	if edited, isEdited := c.Edited[filepath.Clean(path)]; isEdited {
		return []byte(edited), nil
	}
	// A file that is not text comes whole, with an error. It may be meant for a ConfigMap.
	file, err := c.Repository.Open(path)
	if _, isBinary := errors.AsType[*manifest.Problem](err); err != nil && !isBinary {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return []byte(file.Text()), nil
}
