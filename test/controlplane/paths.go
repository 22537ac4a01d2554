package controlplane

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Root returns the checkout that the working directory is in.
func Root() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "webhook")); err == nil {
			return dir
		}
	}
	panic("run this inside the checkout")
}

// Tool returns the path of a program from KUBEBUILDER_ASSETS, or else from bin/. With that variable set,
// the API server and etcd come from nowhere else, so that a typo in it cannot test another release.
func Tool(name string) string {
	built := filepath.Join(Root(), "bin", name)
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	if assets == "" || name == "webhook" {
		return built
	}
	// setup-envtest can print a relative path, and tests run in their own folders.
	if !filepath.IsAbs(assets) {
		assets = filepath.Join(Root(), assets)
	}
	ready := filepath.Join(assets, name)
	if _, err := os.Stat(ready); err == nil || name == "kube-apiserver" || name == "etcd" {
		return ready
	}
	return built
}

// ModuleFile returns the path of a file in one of the test module's dependencies.
func ModuleFile(module, file string) (string, error) {
	dir, err := exec.Command("go", "-C", filepath.Join(Root(), "test"), "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return "", fmt.Errorf("finding the module %s: %w", module, err)
	}
	return filepath.Join(strings.TrimSpace(string(dir)), file), nil
}

// OperatorCRD returns the path of the operator's real CRD, or of the fork's that OPERATOR_CRD names.
func OperatorCRD() (string, error) {
	if path := os.Getenv("OPERATOR_CRD"); path != "" {
		return path, nil
	}
	return ModuleFile("github.com/pravega/zookeeper-operator", "config/crd/bases/zookeeper.pravega.io_zookeeperclusters.yaml")
}

// JavaHome returns the folder of the JDK that "make bin/java11" or the like installs.
func JavaHome(version int) string {
	return filepath.Join(Root(), "bin", fmt.Sprint("java", version), "lib", "jvm")
}

// Helm3 is the name of that tool, while "helm" is Helm 4. It has a folder of its own, so that it can be put on a PATH.
const Helm3 = "helm3/helm"
