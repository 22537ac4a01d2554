// Package standins lists the images that the test node builds in the place of those that people run.
package standins

import "fmt"

// Image is one stand-in. Its launcher, which adds options to the server's JVM, is test/cmd/node/image/NAME.sh.
type Image struct {
	Name string
	// Repository and Tag are those of the real image.
	Repository, Tag string
	Java            int
	// JavaHome and InstallDir are folders in the image.
	JavaHome, InstallDir string
	// Scripts is the release of Pravega's operator whose module has the image's scripts.
	Scripts string
}

// The stand-ins.
var (
	Default = Image{
		Name: "default", Repository: "pravega/zookeeper", Tag: "0.2.14", Java: 11,
		JavaHome: "/usr/local/openjdk-11", InstallDir: "/apache-zookeeper-3.7.0-bin", Scripts: "v0.2.14",
	}
	Adobe = Image{
		Name: "adobe", Repository: "adobe/zookeeper", Tag: "3.8.4-0.2.15-adobe-20250923", Java: 21,
		JavaHome: "/usr/lib/jvm/openjdk-21", InstallDir: "/apache-zookeeper-3.8.4-bin", Scripts: "v0.2.15",
	}
	All = []Image{Default, Adobe}
)

// Reference is the image as a container names it.
func (i Image) Reference() string { return i.Repository + ":" + i.Tag }

// Fragment is the YAML of a cluster that runs the image.
func (i Image) Fragment() string {
	return fmt.Sprintf("spec: {image: {repository: %s, tag: %s}}", i.Repository, i.Tag)
}
