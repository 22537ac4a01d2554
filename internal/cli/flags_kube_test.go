package cli

import (
	"slices"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
)

const twoContexts = `
current-context: one
contexts: [{name: one, context: {cluster: one}}, {name: two, context: {cluster: two, namespace: team}}]
clusters: [{name: one, cluster: {server: "https://127.0.0.1:1"}}, {name: two, cluster: {server: "https://127.0.0.1:2"}}]
users: [{name: me, user: {token: secret}}]
`

func parseKubeFlags(t *testing.T, args ...string) *kubeFlags {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	var flags kubeFlags
	cmd := &cobra.Command{}
	flags.register(cmd)
	flags.registerNamespace(cmd, "")
	kubeconfig := writeFile(t, t.TempDir(), "kubeconfig", twoContexts)
	if err := cmd.ParseFlags(append(args, "--kubeconfig", kubeconfig)); err != nil {
		t.Fatal(err)
	}
	return &flags
}

func TestKubeFlagsChooseServerAndNamespace(t *testing.T) {
	for _, test := range []struct {
		args            []string
		host, namespace string
	}{
		{nil, "https://127.0.0.1:1", "default"},
		{[]string{"--context=two"}, "https://127.0.0.1:2", "team"},
		{[]string{"--context=two", "-n", "other"}, "https://127.0.0.1:2", "other"},
	} {
		client, err := parseKubeFlags(t, test.args...).connect()
		if err != nil {
			t.Fatal(err)
		}
		if client.Config.Host != test.host || client.Namespace != test.namespace {
			t.Errorf("%q: got %s and %s", test.args, client.Config.Host, client.Namespace)
		}
	}
}

func TestImpersonationAndTimeoutApplyWithAnyCredentials(t *testing.T) {
	flags := parseKubeFlags(t, "--user=me", "--as=alice", "--as-group=ops", "--request-timeout=3s")
	client, err := flags.connect()
	if err != nil {
		t.Fatal(err)
	}
	var ofServiceAccount rest.Config
	if err := flags.applyInPodToo(&ofServiceAccount); err != nil {
		t.Fatal(err)
	}
	for _, config := range []*rest.Config{client.Config, &ofServiceAccount} {
		as := config.Impersonate
		if as.UserName != "alice" || !slices.Equal(as.Groups, []string{"ops"}) || config.Timeout != 3*time.Second {
			t.Errorf("got %+v, and a timeout of %s", as, config.Timeout)
		}
	}
}
