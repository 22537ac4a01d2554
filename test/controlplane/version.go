package controlplane

import (
	"fmt"
	"os/exec"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// binaryVersion asks the kube-apiserver that Start would run.
func binaryVersion() (*version.Version, error) {
	printed, err := exec.Command(Tool("kube-apiserver"), "--version").Output()
	if err != nil {
		return nil, fmt.Errorf("running kube-apiserver, which make builds unless KUBEBUILDER_ASSETS names its folder: %w", err)
	}
	return version.ParseGeneric(strings.TrimPrefix(strings.TrimSpace(string(printed)), "Kubernetes "))
}

// settleRelease makes the API server behave as the wanted release, if that is older than its binary.
func (c *ControlPlane) settleRelease(server *envtest.APIServer, wanted string) error {
	binary, err := binaryVersion()
	if err != nil {
		return err
	}
	c.Binary = binary
	c.Release = version.MajorMinor(binary.Major(), binary.Minor())
	if wanted == "" {
		return nil
	}
	emulated, err := version.ParseMajorMinor(wanted)
	if err != nil {
		return err
	}
	if emulated.LessThan(c.Release) {
		c.Release = emulated
		server.Configure().Set("emulated-version", wanted)
	}
	return nil
}
