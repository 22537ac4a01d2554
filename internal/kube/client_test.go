package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
)

func clientOf(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		handler(w, request)
	}))
	t.Cleanup(server.Close)
	config := &rest.Config{Host: server.URL, Timeout: time.Minute, ContentConfig: rest.ContentConfig{ContentType: "application/json"}}
	client, err := NewClient(config, "default")
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestReleaseIsTheEmulatedOne(t *testing.T) {
	for answer, want := range map[string]string{
		`{"gitVersion":"v1.35.1-gke.7"}`:                                       "v1.35.1-gke.7",
		`{"gitVersion":"v1.37.2","emulationMajor":"1","emulationMinor":"34+"}`: "1.34",
	} {
		client := clientOf(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, answer) })
		got, err := client.Release(t.Context())
		if got != want {
			t.Errorf("%s: got %q, %v", answer, got, err)
		}
	}
}

func TestWatchesHaveNoRequestTimeout(t *testing.T) {
	client := clientOf(t, func(_ http.ResponseWriter, request *http.Request) {
		if request.URL.Query().Has("timeout") {
			t.Errorf("the watch asks for %s", request.URL)
		}
	})
	watcher, err := NewWatcher(client.Config)
	if err != nil {
		t.Fatal(err)
	}
	events, err := watcher.Resource(Clusters(api.V1beta1)).Watch(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	events.Stop()
}

func TestRequireNamesAllThatIsMissing(t *testing.T) {
	client := clientOf(t, func(w http.ResponseWriter, request *http.Request) {
		var review authorizationv1.SelfSubjectAccessReview
		if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
			t.Error(err)
			return
		}
		review.Status.Allowed = review.Spec.ResourceAttributes.Verb == "get"
		_ = json.NewEncoder(w).Encode(&review)
	})
	if err := client.Require(t.Context(), "ask", OnCRD("a", "get")); err != nil {
		t.Error(err)
	}
	status := Permission{Resource: "pods", Subresource: "status", Namespace: "n", Verbs: []string{"patch"}}
	err := client.Require(t.Context(), "ask", OnCRD("a", "get", "list", "update"), status)
	const want = `missing permission to list, update on customresourcedefinitions "a"; patch on pods/status in namespace n: ask`
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestEachPageGoesOnFromAnExpiredToken(t *testing.T) {
	expired := apierrors.NewResourceExpired("too old")
	expired.ErrStatus.Continue = "fresh"
	broken := errors.New("broken")
	var tokens []string
	err := EachPage(t.Context(), 1, func(options metav1.ListOptions) (string, error) {
		tokens = append(tokens, options.Continue)
		switch options.Continue {
		case "":
			return "stale", nil
		case "stale":
			return "", expired
		case "fresh":
			return "beyond an error", broken
		}
		return "", nil
	})
	if !errors.Is(err, broken) || !slices.Equal(tokens, []string{"", "stale", "fresh"}) {
		t.Errorf("got %v after %q", err, tokens)
	}
}

func TestDisowned(t *testing.T) {
	helm := metav1.ManagedFieldsEntry{Manager: "helm"}
	ours := metav1.ManagedFieldsEntry{Manager: FieldManager}
	oursOfStatus := metav1.ManagedFieldsEntry{Manager: FieldManager, Subresource: "status"}
	others, changed := Disowned([]metav1.ManagedFieldsEntry{ours, helm, oursOfStatus})
	if !changed || !slices.Equal(others, []metav1.ManagedFieldsEntry{helm}) {
		t.Errorf("got %v, %t", others, changed)
	}
	for _, entries := range [][]metav1.ManagedFieldsEntry{nil, {helm}, {ours}} {
		if _, changed := Disowned(entries); changed {
			t.Errorf("%v would be written", entries)
		}
	}
}
