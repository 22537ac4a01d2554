package images

// releases is the table of known images. Its facts come from the Dockerfiles and scripts in the publishers' source.
// docs/images.md repeats it, and a test keeps the two alike.
var releases = []*Release{
	{Pravega, "0.2.9", Version{3, 6, 1}, 11, openJDK, apacheLauncher, rootsScripts, amd64},
	{Pravega, "0.2.10", Version{3, 6, 1}, 11, openJDK, apacheLauncher, Scripts{UseNetcat: true}, amd64},
	{Pravega, "0.2.11", Version{3, 6, 1}, 11, openJDK, apacheLauncher, Scripts{UseNetcat: true}, amd64},
	{Pravega, "0.2.12", Version{3, 6, 1}, 11, openJDK, apacheLauncher, netcatScripts, amd64},
	{Pravega, "0.2.13", Version{3, 6, 3}, 11, openJDK, apacheLauncher, netcatScripts, amd64},
	{Pravega, "0.2.14", Version{3, 7, 0}, 11, openJDK, apacheLauncher, slowScripts, amd64},
	{Pravega, "0.2.15", Version{3, 7, 1}, 11, "", apacheLauncher, socatScripts, amd64},
	{Adobe, "3.8.4-0.2.15-adobe-*", Version{3, 8, 4}, 21, "", adobeLauncher, socatScripts, amd64AndArm64},
	{Adobe, "3.9.6-0.2.15-adobe-*", Version{3, 9, 6}, 21, "", adobeLauncher, socatScripts, amd64AndArm64},
}

// The publishers. Each builds images for its own operator, and they run under the other's too.
var (
	Pravega = &Publisher{Name: "Pravega", Repositories: []string{"pravega/zookeeper"}}
	Adobe   = &Publisher{
		Name: "Adobe", Repositories: []string{"adobe/zookeeper", "adobe/zookeeper-operator/zookeeper"}, NamedInTags: true,
	}
)

const openJDK = "/usr/local/openjdk-11"

var (
	apacheLauncher = &Launcher{ReadsHeapVariable: true}
	adobeLauncher  = &Launcher{Flags: []string{
		"-XX:InitialRAMPercentage=30", "-XX:MaxRAMPercentage=70", "-XX:MinRAMPercentage=70", "-XX:+UseG1GC",
		"-XX:MetaspaceSize=96m", "-XX:G1HeapRegionSize=16M", "-XX:MinMetaspaceFreeRatio=50",
		"-XX:MaxMetaspaceFreeRatio=80", "-XX:MaxGCPauseMillis=20", "-XX:InitiatingHeapOccupancyPercent=35",
	}}

	rootsScripts  = Scripts{UseNetcat: true, HelperJar: "/root/zu.jar"}
	netcatScripts = Scripts{UseNetcat: true, HelperJar: "/opt/libs/zu.jar"}
	slowScripts   = Scripts{UseNetcat: true, WaitWhenIdle: true, HelperJar: "/opt/libs/zu.jar"}
	socatScripts  = Scripts{HelperJar: "/opt/libs/zu.jar"}

	amd64, amd64AndArm64 = []string{"amd64"}, []string{"amd64", "arm64"}
)

// These images have ZooKeeper without the operator's scripts. A tag is a pattern, as in a Release.
var withoutScripts = []struct{ repository, tag string }{
	{"library/zookeeper", "*"},
	{"bitnami/zookeeper", "*"},
	{"bitnamilegacy/zookeeper", "*"},
	{"confluentinc/cp-zookeeper", "*"},
	// Adobe builds its images on these.
	{"adobe/zookeeper", "*-apache*"},
	{"adobe/zookeeper-operator/zookeeper", "*-apache*"},
}
