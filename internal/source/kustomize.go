package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	flux "github.com/fluxcd/pkg/kustomize"
	securefs "github.com/fluxcd/pkg/kustomize/filesys"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// KustomizeCommand is the hidden command that must call ServeKustomize. The library cannot be stopped, nor told not to
// download, so the program runs it in other processes.
const KustomizeCommand = "run-kustomize"

// build is a request to such a process.
type build struct {
	// Root has a copy of the inputs, and Folder is below it.
	Root, Folder string
	// Spec is that of a Flux Kustomization, or nil for kustomize alone.
	Spec map[string]any
	// Variables is nil unless they are substituted. With KeepsUnknown, the others stay as they are.
	Variables    map[string]string
	KeepsUnknown bool
	// CommonMetadata goes on every object at the end.
	CommonMetadata struct{ Labels, Annotations map[string]string }

	// namespace is where an object goes that names none.
	namespace string
}

type built struct{ Output, Error string }

// worker is a process that does one build after another.
type worker struct {
	process  *os.Process
	requests *json.Encoder
	answers  *json.Decoder
}

// kustomize builds the files that write puts into an empty folder. subject is for messages.
func (r *run) kustomize(job build, subject string, write func(*os.Root) error) (_ string, err error) {
	w := <-r.workers
	defer func() { r.workers <- w }()
	if job.Root, err = r.Workspace.fill(write); err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(job.Root) }()
	if w == nil {
		self, _ := os.Executable()
		command := exec.CommandContext(r.ctx, self, KustomizeCommand)
		// Without a PATH the library finds no git to clone with.
		command.Env = append(os.Environ(), "PATH=", "GOGC=400", "GOMEMLIMIT=512MiB", "TMPDIR="+filepath.Dir(job.Root))
		requests, answers, err := r.start(command)
		if err != nil {
			return "", unsupported("kustomize does not start: %v", err)
		}
		w = &worker{command.Process, json.NewEncoder(requests), json.NewDecoder(answers)}
	}
	defer r.watch(w.process, maxRenderTime, subject+": kustomize")()
	var answer built
	if err := cmp.Or(w.requests.Encode(job), w.answers.Decode(&answer)); err != nil {
		w, answer.Error = nil, "it has crashed"
	}
	if answer.Error == errTooMuchOutput.Error() {
		r.stop(fmt.Errorf("%s: %w", subject, errTooMuchOutput))
	}
	if answer.Error != "" {
		return "", &toolError{"kustomize", "Error: " + answer.Error}
	}
	return answer.Output, nil
}

var (
	errDownload      = errors.New("nothing is downloaded")
	errTooMuchOutput = fmt.Errorf("kustomize renders more than %d MiB", maxOutput>>20)
)

type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error) { return nil, errDownload }

// ServeKustomize is the whole work of a worker process.
func ServeKustomize(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	http.DefaultTransport = offline{}
	usualSchema := openapi.GetSchemaVersion()
	for requests := json.NewDecoder(stdin); requests.More(); {
		var job build
		if err := requests.Decode(&job); err != nil {
			return err
		}
		output, err := job.run(ctx)
		answer := built{Output: string(output)}
		if len(output) > maxOutput {
			err = errTooMuchOutput
		}
		if err != nil {
			answer = built{Error: err.Error()}
		}
		// Loading the schema takes longer than most builds, so it stays unless a kustomization has brought its own.
		if openapi.GetSchemaVersion() != usualSchema {
			openapi.ResetOpenAPI()
		}
		if err := json.NewEncoder(stdout).Encode(answer); err != nil {
			return err
		}
	}
	return nil
}

func (job build) run(ctx context.Context) ([]byte, error) {
	files, err := securefs.MakeFsOnDiskSecure(job.Root)
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(job.Root, job.Folder)
	if job.Spec != nil {
		if _, err := flux.NewGenerator(job.Root, unstructured.Unstructured{Object: map[string]any{"spec": job.Spec}}).WriteFile(folder); err != nil {
			return nil, err
		}
	}
	options := krusty.MakeDefaultOptions()
	// Flux lets a kustomization name any file of its repository.
	options.LoadRestrictions = types.LoadRestrictionsNone
	objects, err := krusty.MakeKustomizer(options).Run(files, folder)
	if err != nil {
		return nil, err
	}
	for _, o := range objects.Resources() {
		if err := job.finish(ctx, o); err != nil {
			return nil, err
		}
	}
	return objects.AsYaml()
}

var variableName = regexp.MustCompile(`\$\{([A-Za-z_]\w*)`)

func (job build) finish(ctx context.Context, o *resource.Resource) error {
	if text := o.MustString(); job.Variables != nil && containsAny(text, "$") {
		variables := map[string]any{}
		for name, value := range job.Variables {
			variables[name] = value
		}
		for _, match := range variableName.FindAllStringSubmatch(text, -1) {
			if job.KeepsUnknown && variables[match[1]] == nil {
				variables[match[1]] = match[0] + "}"
			}
		}
		settings := unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"postBuild": map[string]any{"substitute": variables}}}}
		if _, err := flux.SubstituteVariables(ctx, nil, settings, o, flux.SubstituteWithDryRun(true)); err != nil {
			return err
		}
	}
	if common := job.CommonMetadata; len(common.Labels)+len(common.Annotations) > 0 {
		labels, annotations := o.GetLabels(), o.GetAnnotations()
		maps.Copy(labels, common.Labels)
		maps.Copy(annotations, common.Annotations)
		return cmp.Or(o.SetLabels(labels), o.SetAnnotations(annotations))
	}
	return nil
}
