// Package images says what is in the ZooKeeper images that people run, and which of them a reference names.
package images

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// Publisher is a project that builds images for the operator.
type Publisher struct {
	Name string
	// Repositories are the ends of the repository paths, which a mirror keeps. Remedies recommend the first.
	Repositories []string
	// NamedInTags is set if the tags contain the publisher's name, and so identify its images in any repository.
	NamedInTags bool
	// LatestTag is the tag that remedies recommend.
	LatestTag    string
	IsMaintained bool
}

// Release is one row of the table.
type Release struct {
	Publisher *Publisher
	// Tag is a pattern for path.Match.
	Tag   string
	Dates Dates
	// ZooKeeper is the latest version among the row's tags.
	ZooKeeper Version
	Java      int
	// HasOraclesJava is set if the Java is not OpenJDK, and so lacks the Shenandoah collector.
	HasOraclesJava bool
	// JavaHome is empty if it is not known.
	JavaHome      string
	Launcher      *Launcher
	Scripts       Scripts
	Architectures []string
}

// Dates limits a row to the tags that end in a date from First to Last, written as YYYYMMDD. An empty one sets no limit.
type Dates struct{ First, Last string }

func (r *Release) hasTag(tag string) bool {
	// Only a base image in the settings can end in a star. Such a tag means the latest row that matches.
	if r.Dates == (Dates{}) || strings.HasSuffix(tag, "*") {
		return matches(r.Tag, tag)
	}
	// A date may be followed by a commit or a suffix such as -rc1.
	date := datePattern.FindString(tag)
	return matches(r.Tag, tag) && date >= r.Dates.First && date != "" && date <= cmp.Or(r.Dates.Last, date)
}

var datePattern = regexp.MustCompile(`\b20\d{6}\b`)

// IsFrom is false for nil.
func (r *Release) IsFrom(publisher *Publisher) bool { return r != nil && r.Publisher == publisher }

// InstallDir returns the folder of ZooKeeper's own scripts and jars.
func (r *Release) InstallDir() string { return fmt.Sprintf("/apache-zookeeper-%s-bin", r.ZooKeeper) }

// Launcher is what an image's zkEnv.sh adds to the server's command line, ahead of SERVER_JVMFLAGS.
type Launcher struct {
	// ReadsHeapVariable is set if it always passes -Xmx, from ZK_SERVER_HEAP or else as 1000m.
	ReadsHeapVariable bool
	// Flags are those that size the heap or choose and tune the garbage collector.
	Flags []string
}

// Scripts are the operator's own, which start, probe and stop a member.
type Scripts struct {
	// UseNetcat is set for the older scripts. Their teardown counts clients on port 2181, whatever the client port is.
	UseNetcat bool
	// WaitWhenIdle is set if the teardown is known to count its own connection as a client's, which it makes from ::1.
	WaitWhenIdle bool
	// HelperJar adds and removes members. It is empty if its place is not known.
	HelperJar string
	// HelperLogs is set if the jar has logback, which ignores the scripts' settings and logs to standard output.
	HelperLogs bool
	// HelperTLSPort is the client port on which the helper always uses TLS, or 0.
	HelperTLSPort int32
}

// Version is a ZooKeeper version.
type Version struct{ Major, Minor, Patch int }

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch) }

// HasOlderMinorThan reports whether v belongs to an earlier minor release, like 3.7.1 compared with 3.8.0.
func (v Version) HasOlderMinorThan(other Version) bool {
	return cmp.Or(v.Major-other.Major, v.Minor-other.Minor) < 0
}

// NettyNeedsQuorum reports whether a server with the Netty connection factory drops every connection while it has no
// quorum, those of the probes too. That is ZOOKEEPER-4453.
func (v Version) NettyNeedsQuorum() bool { return v == Version{3, 6, 3} || v == Version{3, 7, 0} }

func (r *Release) String() string { return r.Publisher.Repositories[0] + ":" + r.Tag }
