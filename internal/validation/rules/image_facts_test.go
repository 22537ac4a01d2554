package rules

import (
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/serve/response"
)

const (
	adobesImage  = "image: {repository: adobe/zookeeper, tag: 3.9.6-0.2.15-adobe-20260924}, "
	defaultImage = "image: {repository: pravega/zookeeper, tag: 0.2.14}, "
	olderImage   = "image: {repository: pravega/zookeeper, tag: 0.2.13}, "
)

func podEnv(pairs ...string) string { return "pod: {" + env(pairs...) + "}" }

func TestTheSameSettingOnEachImage(t *testing.T) {
	columns := []string{olderImage, defaultImage, "image: {tag: latest}, ", "image: {repository: team/zk}, ", adobesImage, ownImage}
	limited := func(limit, flags string) string {
		return "pod: {resources: {limits: {memory: " + limit + "}}, " + env("JVMFLAGS", flags) + "}"
	}
	const (
		heap, heapGuess, over = "deny heap-invalid", "warn heap-invalid", "warn heap-over-limit"
		invalid, doubtful     = "deny jvm-option-invalid", "warn jvm-option-doubtful"
		fatal, reread         = "deny config-fatal", "warn config-reread"
		needsImage, noFile    = "warn config-needs-image", "warn file-not-mounted"
		shutOut, hides        = "warn operator-shut-out", "warn mount-hides-files"
	)
	judge := reviewer(t, anyHeap)
	judge.ImageBases, _ = images.ParseBases([]string{"team/zk=pravega/zookeeper:0.2.14"})
	// The columns: 0.2.13, 0.2.14, a tag of Pravega's that is not listed, an own build on 0.2.14, Adobe's, an unknown image.
	for fields, want := range map[string][6]string{
		podEnv("JVMFLAGS", "-Xms2g"):                                                 {heap, heap, heapGuess, heap, "", ""},
		podEnv("JVMFLAGS", "-Xms2g -Xmx1g"):                                          {heap, heap, heap, heap, heap, heap},
		podEnv("JAVA_TOOL_OPTIONS", "-Xms2g -Xmx2g"):                                 {heap, heap, heapGuess, heap, "", ""},
		podEnv("ZK_SERVER_HEAP", "2g"):                                               {heap, heap, heapGuess, heap, "warn heap-variable-ignored", ""},
		podEnv("ZK_SERVER_HEAP", "512", "JVMFLAGS", "-Xmx$(ZK_SERVER_HEAP)m"):        {},
		podEnv("JVMFLAGS", "-Xmx16m"):                                                {"", "", "", "", "warn too-little-to-start", ""},
		limited("512Mi", ""):                                                         {over, over, over, over, "", ""},
		limited("512Mi", "-Xmx1g"):                                                   {over, over, over, over, over, over},
		limited("512Mi", "-Xms600m"):                                                 {over, over, over, over, over, ""},
		limited("2Gi", "-XX:MaxRAMPercentage=100"):                                   {"", "", "", "", over, ""},
		limited("2Gi", "-XX:MaxRAM=4g"):                                              {"", "", "", "", over, ""},
		podEnv("JVMFLAGS", "-XX:MinHeapSize=64m"):                                    {invalid, invalid, doubtful, invalid, "", ""},
		podEnv("JVMFLAGS", "-XX:+UseConcMarkSweepGC"):                                {"", "", "", "", invalid, ""},
		podEnv("JVMFLAGS", "-XX:+UseConcMarkSweepGC -XX:+UseG1GC"):                   {invalid, invalid, invalid, invalid, invalid, invalid},
		podEnv("JVMFLAGS", "-XX:+PrintGCDateStamps"):                                 {invalid, invalid, doubtful, invalid, invalid, doubtful},
		podEnv("JVMFLAGS", "-XX:+OfANewerJava"):                                      {doubtful, doubtful, "", doubtful, doubtful, ""},
		podEnv("JVMFLAGS", "-XX:+UseZGC"):                                            {invalid, invalid, doubtful, invalid, invalid, ""},
		podEnv("JVMFLAGS", "-XX:-UseG1GC -XX:+UseZGC"):                               {invalid, invalid, doubtful, invalid, "", ""},
		podEnv("JAVA_TOOL_OPTIONS", "-XX:+UseSerialGC"):                              {"", "", "", "", invalid, ""},
		podEnv("JVMFLAGS", "-javaagent:/opt/agent.jar"):                              {noFile, noFile, noFile, "", noFile, ""},
		extra(`syncEnabled: "no"`):                                                   {reread, fatal, reread, fatal, fatal, reread},
		extra(`enforce.auth.enabled: "true"`):                                        {"", shutOut, "", shutOut, shutOut, ""},
		extra("ssl.keyStore.passwordPath: /tls/password"):                            {needsImage, needsImage, needsImage, needsImage, noFile, ""},
		extra("ssl.keyStore.passwordPath: /data/password, ssl.keyStore.password: a"): {},
		mounting("emptyDir: {}", "/apache-zookeeper-3.7.0-bin/lib"):                  {"", hides, "", hides, "", ""},
		mounting("emptyDir: {}", "/usr/local/bin"):                                   {hides, hides, hides, hides, hides, hides},
	} {
		for i, image := range columns {
			brief := admissiontest.Brief(admissiontest.Case{Object: inSpec(image + fields)}.Review(t, judge))
			if got, _, _ := strings.Cut(brief, " spec"); got != want[i] || strings.Contains(brief, ";") {
				t.Errorf("%s%s: got %q, want %q", image, fields, brief, want[i])
			}
		}
	}
}

func TestAnEditOfTheImage(t *testing.T) {
	const downgrade = "warn image-downgrade spec.image.tag"
	boolean, bigStart := extra(`syncEnabled: "no"`), podEnv("JVMFLAGS", "-Xms2g")
	move := func(from, to, fields, want string) admissiontest.Case {
		return admissiontest.Case{Before: stored(from+fields, healthy), Object: inSpec(to + fields), Want: want}
	}
	all := cases{
		"up":                          move(olderImage, adobesImage, "", ""),
		"back by a patch":             move("image: {tag: 0.2.15}, ", defaultImage, "", ""),
		"back by a minor":             move(adobesImage, defaultImage, "", downgrade),
		"to an unknown image":         move(adobesImage, "image: {repository: team/zk, tag: a}, ", bigStart, ""),
		"a boolean turns fatal":       move(olderImage, defaultImage, boolean, "warn config-fatal spec.image"),
		"a heap turns fatal":          move(adobesImage, defaultImage, bigStart, "warn heap-invalid spec.image; "+downgrade),
		"an option is gone":           move(defaultImage, adobesImage, podEnv("JVMFLAGS", "-XX:+UseParallelOldGC"), "warn jvm-option-invalid spec.image"),
		"a variable stops counting":   move(defaultImage, adobesImage, podEnv("ZK_SERVER_HEAP", "512"), "warn heap-variable-ignored spec.image"),
		"what was fatal already":      move(defaultImage, adobesImage, boolean, ""),
		"a fatal setting comes along": {Before: stored(olderImage, healthy), Object: inSpec(defaultImage + bigStart), Want: "deny heap-invalid" + firstVariable},
	}
	all.Check(t, reviewer(t, anyHeap))

	const said = `spec.image: on this image, at spec.config.additionalConfig[syncEnabled], ZooKeeper would exit on this value for ` +
		`the key "syncEnabled": write "true" or "false" [config-fatal]`
	if got := response.Warning(all["a boolean turns fatal"].Review(t, reviewer(t, anyHeap))[0]); got != said {
		t.Errorf("got %s", got)
	}
	if !all["a boolean turns fatal"].Review(t, reviewer(t, "config-fatal=deny")).Denied() {
		t.Error("an administrator cannot raise it")
	}
}

func TestAContainerThatStartsASecondServer(t *testing.T) {
	const second = "warn second-server spec.containers[0].command"
	sidecar := func(fields string) string { return "containers: [{name: a, " + fields + "}]" }
	const otherPorts = "ports: [{name: client, containerPort: 12181}, {name: admin-server, containerPort: 18080}], "
	cases{
		"another tag":            {Object: inSpec(sidecar("image: 'registry.example/pravega/zookeeper:0.2.15'")), Want: second},
		"the official image":     {Object: inSpec(sidecar("image: zookeeper")), Want: second},
		"the members' own":       {Object: inSpec("image: {repository: team/zk, tag: a}, " + sidecar("image: 'team/zk:a'")), Want: second},
		"with a command":         {Object: inSpec(sidecar("image: zookeeper, command: [sleep, infinity]"))},
		"with arguments":         {Object: inSpec(sidecar("image: zookeeper, args: [sleep, infinity]"))},
		"an exporter":            {Object: inSpec(sidecar("image: team/zookeeper-exporter"))},
		"members on other ports": {Object: inSpec(otherPorts + sidecar("image: zookeeper"))},
		"an init container": {
			Object: inSpec(otherPorts + "initContainers: [{name: a, image: zookeeper}]"), Want: "warn second-server spec.initContainers[0].command",
		},
	}.Check(t, reviewer(t, anyHeap))
}
