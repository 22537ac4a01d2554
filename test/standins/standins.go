// Package standins lists the images that the tests build in the place of those that people run.
package standins

import "fmt"

// Image is one stand-in.
type Image struct {
	Name string
	// Repository and Tag are those of the real image.
	Repository, Tag string
	// ZooKeeper is the real image's release, and has a profile in pom.xml.
	ZooKeeper string
	Java      int
	// JavaHome is a folder in the image.
	JavaHome string
	// Publisher names the launcher, which adds options to the server's JVM: test/cmd/node/image/PUBLISHER.sh.
	Publisher string
	// Scripts is the release of Pravega's operator whose module has the image's scripts.
	Scripts string
}

// The stand-ins.
var (
	Default = Image{
		Name: "default", Repository: "pravega/zookeeper", Tag: "0.2.14", ZooKeeper: "3.7.0",
		Java: 11, JavaHome: "/usr/local/openjdk-11", Publisher: "pravega", Scripts: "v0.2.14",
	}
	LastPravega = Image{
		Name: "last-pravega", Repository: "pravega/zookeeper", Tag: "0.2.15", ZooKeeper: "3.7.1",
		Java: 11, JavaHome: "/opt/java/openjdk", Publisher: "pravega", Scripts: "v0.2.15",
	}
	OldAdobe = Image{
		Name: "old-adobe", Repository: "adobe/zookeeper", Tag: "3.8.4-0.2.15-adobe-20250923", ZooKeeper: "3.8.4",
		Java: 21, JavaHome: "/usr/lib/jvm/openjdk-21", Publisher: "adobe", Scripts: "v0.2.15",
	}
	Adobe = Image{
		Name: "adobe", Repository: "adobe/zookeeper", Tag: "3.9.6-0.2.15-adobe-20260924", ZooKeeper: "3.9.6",
		Java: 21, JavaHome: "/usr/lib/jvm/openjdk-21", Publisher: "adobe", Scripts: "v0.2.15",
	}

	All = []Image{Default, LastPravega, OldAdobe, Adobe}
	// Main has one for each publisher. The others run only in the tests of what sets them apart.
	Main = []Image{Default, Adobe}
)

// Reference is the image as a container names it.
func (i Image) Reference() string { return i.Repository + ":" + i.Tag }

// InstallDir is the folder of ZooKeeper's own scripts and jars in the image.
func (i Image) InstallDir() string { return "/apache-zookeeper-" + i.ZooKeeper + "-bin" }

// Fragment is the YAML of a cluster that runs the image.
func (i Image) Fragment() string {
	return fmt.Sprintf("spec: {image: {repository: %s, tag: %s}}", i.Repository, i.Tag)
}
