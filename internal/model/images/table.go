package images

// releases is the table of known images. Its facts come from the Dockerfiles and scripts in the publishers' source.
// docs/images.md repeats it, and a test keeps the two alike.
var releases = []*Release{
	pravega("0.2.9", Version{3, 6, 1}, openJDK, rootsScripts),
	pravega("0.2.10", Version{3, 6, 1}, openJDK, rootsScripts),
	pravega("0.2.11", Version{3, 6, 1}, openJDK, Scripts{UseNetcat: true}),
	pravega("0.2.12", Version{3, 6, 1}, openJDK, netcatScripts),
	pravega("0.2.13", Version{3, 6, 3}, openJDK, netcatScripts),
	pravega("0.2.14", Version{3, 7, 0}, openJDK, slowScripts),
	pravega("0.2.15", Version{3, 7, 1}, "", socatScripts),
	adobe("3.7.1-*-adobe-*", Dates{}, Version{3, 7, 1}, 17, Scripts{UseNetcat: true}, amd64),
	adobe("3.8.*-adobe-*", Dates{"20231117", "20240229"}, Version{3, 8, 3}, 21, loggingScripts, amd64),
	adobe("3.8.*-adobe-*", Dates{"20240301", "20240819"}, Version{3, 8, 4}, 21, loggingScripts, amd64AndArm64),
	adobe("3.8.*-adobe-*", Dates{"20240820", "20250923"}, Version{3, 8, 4}, 21, loggingTLSScripts, amd64AndArm64),
	adobe("3.9.*-adobe-*", Dates{First: "20260225"}, Version{3, 9, 6}, 21, tlsScripts, amd64AndArm64),
}

func pravega(tag string, zooKeeper Version, javaHome string, scripts Scripts) *Release {
	return &Release{
		Publisher: Pravega, Tag: tag, ZooKeeper: zooKeeper, Java: 11, JavaHome: javaHome,
		Launcher: apacheLauncher, Scripts: scripts, Architectures: amd64,
	}
}

func adobe(tag string, dates Dates, zooKeeper Version, java int, scripts Scripts, architectures []string) *Release {
	return &Release{
		Publisher: Adobe, Tag: tag, Dates: dates, ZooKeeper: zooKeeper, Java: java, HasOraclesJava: true,
		Launcher: adobeLauncher, Scripts: scripts, Architectures: architectures,
	}
}

// The publishers. Each builds images for its own operator, and they run under the other's too.
var (
	Pravega = &Publisher{Name: "Pravega", Repositories: []string{"pravega/zookeeper"}, LatestTag: "0.2.15"}
	Adobe   = &Publisher{
		Name: "Adobe", Repositories: []string{"adobe/zookeeper", "adobe/zookeeper-operator/zookeeper"}, NamedInTags: true,
		LatestTag: "3.9.6-0.2.15-adobe-20260924", IsMaintained: true,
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

	loggingScripts    = Scripts{HelperJar: "/opt/libs/zu.jar", HelperLogs: true}
	loggingTLSScripts = Scripts{HelperJar: "/opt/libs/zu.jar", HelperLogs: true, HelperTLSPort: 2182}
	tlsScripts        = Scripts{HelperJar: "/opt/libs/zu.jar", HelperTLSPort: 2182}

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
