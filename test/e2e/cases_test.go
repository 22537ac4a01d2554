package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	checked "github.com/zookeeper-webhook/zookeeper-webhook/internal/check"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fixtures"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/operators"
)

type warningList []string

// HandleWarningHeader keeps findings, and leaves out a dry run's preview of its effects.
func (w *warningList) HandleWarningHeader(_ int, _, text string) {
	if !strings.HasSuffix(text, " [plan]") {
		*w = append(*w, text)
	}
}

// From this version on, the API server refuses these cases by the schema, whichever release it emulates.
var (
	checksInt32    = version.MajorMinor(1, 36)
	int32Overflows = []string{"replicas-over-int32", "ports-over-int32"}
)

// Each case meets a real API server with the webhook on, and "webhook check". Both must agree with it, and with each other.
func TestCasesOnTheServerAndInCheck(t *testing.T) {
	t.Parallel()
	c := startCluster(t, "1.34")
	cases := fixtures.ValidationCases(t)
	for i, tc := range cases {
		if tc.Old != nil {
			storeOld(t, c, fmt.Sprint("case-", i), fromJSON(tc.Old))
		}
	}
	// The cases, like an offline check, know nothing of the state.
	c.serve(t, "--cluster-checks=false")
	var warnings warningList
	config := rest.CopyConfig(c.Config)
	config.WarningHandler = &warnings
	user := client.WithFieldValidation(client.NewDryRunClient(must(operators.NewClient(config))), "Strict")

	for i, tc := range cases {
		t.Run(tc.ID, func(t *testing.T) {
			if slices.Contains(int32Overflows, tc.ID) && c.Binary.AtLeast(checksInt32) {
				tc.By = "schema"
			}
			warnings = nil
			object := fromJSON(tc.Object)
			var err error
			if tc.Old == nil {
				err = user.Create(t.Context(), object)
			} else {
				object.SetNamespace(fmt.Sprint("case-", i))
				stored := c.read(t, object)
				object.SetResourceVersion(stored.GetResourceVersion())
				object.SetUID(stored.GetUID())
				err = user.Update(t.Context(), object)
			}
			checkServerVerdict(t, tc, err, warnings)
			checkOfflineAgrees(t, tc, err, warnings)
		})
	}
}

func storeOld(t *testing.T, c *cluster, namespace string, old *unstructured.Unstructured) {
	check(t, c.Create(t.Context(), fromJSON([]byte(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"`+namespace+`"}}`))))
	status := old.Object["status"]
	old.SetNamespace(namespace)
	old.SetResourceVersion("")
	check(t, c.Create(t.Context(), old))
	if status != nil {
		old.Object["status"] = status
		check(t, c.Status().Update(t.Context(), old))
	}
}

func causesOf(err error) (causes []string) {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		for _, cause := range status.ErrStatus.Details.Causes {
			causes = append(causes, cause.Field+": "+cause.Message)
		}
	}
	return causes
}

func checkServerVerdict(t *testing.T, tc fixtures.ValidationCase, err error, warnings []string) {
	isUnder := func(text string) bool { return strings.HasPrefix(text, tc.Under) }
	isDenial := apierrors.IsInvalid
	if tc.Old != nil {
		isDenial = apierrors.IsForbidden
	}
	if tc.Expect == fixtures.Flag {
		// The case leaves the severity to us, and "webhook check" is held to the same.
		tc.Expect = fixtures.Warn
		if err != nil {
			tc.Expect = fixtures.Deny
		}
	}
	byWebhook := err != nil && strings.Contains(err.Error(), "denied the request")
	switch {
	case (err != nil) != (tc.Expect == fixtures.Deny):
		t.Fatalf("want %s, got %v", tc.Expect, err)
	case tc.Expect == fixtures.Deny && byWebhook == (tc.By == "schema"):
		t.Errorf("want a denial by the %s, got %v", cmp.Or(tc.By, "webhook"), err)
	case tc.Expect == fixtures.Deny && tc.By == "" && (!isDenial(err) || !slices.ContainsFunc(causesOf(err), isUnder)):
		t.Errorf("want a cause under %s, got %v", tc.Under, err)
	case tc.Expect == fixtures.Warn && !slices.ContainsFunc(warnings, isUnder), tc.Expect == fixtures.Quiet && len(warnings) > 0:
		t.Errorf("want %s under %q, got %q", tc.Expect, tc.Under, warnings)
	}
}

// A case is sent once, as an update, where "check" takes it for a manifest that is applied again and again.
const notApplied = "--rule=restart-flag-in-manifest=off"

func checkOfflineAgrees(t *testing.T, tc fixtures.ValidationCase, serverErr error, serverWarnings []string) {
	args, status := []string{"check", "--kubernetes-version=1.34", "-o=json", notApplied, "-"}, 0
	if tc.Old != nil {
		old := filepath.Join(t.TempDir(), "old.json")
		check(t, os.WriteFile(old, tc.Old, 0o600))
		args = append(args, "--old", old)
	}
	if serverErr != nil {
		status = 1
	}
	var result struct{ Findings []checked.Finding }
	check(t, json.Unmarshal([]byte(offline(t, string(tc.Object), "webhook", args...).expect(t, status)), &result))
	if tc.By == "schema" {
		if !slices.ContainsFunc(result.Findings, func(f checked.Finding) bool { return strings.HasPrefix(f.Field, tc.Under) }) {
			t.Errorf("check has nothing under %s: %+v", tc.Under, result.Findings)
		}
		return
	}
	var offlineLines []string
	for _, f := range result.Findings {
		offlineLines = append(offlineLines, fmt.Sprintf("%s %s [%s]", f.Severity, f.Field, f.Rule))
	}
	serverLines := slices.Concat(withoutMessages(validation.Deny, causesOf(serverErr)), withoutMessages(validation.Warn, serverWarnings))
	slices.Sort(offlineLines)
	slices.Sort(serverLines)
	if !slices.Equal(offlineLines, serverLines) {
		t.Errorf("check says %q, and the server %q", offlineLines, serverLines)
	}
}

// withoutMessages keeps the field and the rule of each line that is the webhook's.
func withoutMessages(severity validation.Severity, lines []string) (brief []string) {
	for _, line := range lines {
		if strings.HasSuffix(line, "]") {
			field, _, _ := strings.Cut(line, ": ")
			brief = append(brief, fmt.Sprintf("%s %s %s", severity, field, line[strings.LastIndexByte(line, '['):]))
		}
	}
	return brief
}
