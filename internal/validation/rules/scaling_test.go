package rules

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
)

func TestScaling(t *testing.T) {
	const loses, leaves = "deny scale-down-loses-quorum spec.replicas", "warn scale-down-leaves-voter spec.replicas"
	sized := func(members int, more string) string {
		return fmt.Sprintf("replicas: %d, persistence: {reclaimPolicy: Delete}, %s", members, more)
	}
	const grace, five = "pod: {terminationGracePeriodSeconds: 60}", "replicas: 5, readyReplicas: 5, metaRootCreated: true"
	const port = "ports: [{name: client, containerPort: 12181}]"
	cases{
		"5 to 3":                     {Before: stored(sized(5, ""), five), Object: inSpec(sized(3, "")), Want: leaves},
		"5 to 3, with time to leave": {Before: stored(sized(5, grace), five), Object: inSpec(sized(3, grace))},
		"3 to 2":                     {Before: inSpec(sized(3, "")), Object: inSpec(sized(2, "")), Want: leaves + "; warn even-ensemble spec.replicas"},
		"2 to 1":                     {Before: inSpec(sized(2, "")), Object: inSpec(sized(1, "")), Want: loses},
		"taking back a scale-up that is stuck": {
			Before: stored(sized(7, ""), "replicas: 4, readyReplicas: 4, metaRootCreated: true"), Object: inSpec(sized(3, "")),
			Want: "warn scale-down-loses-quorum spec.replicas",
		},
		"netcat looks for clients on another port": {Before: inSpec(sized(3, port)), Object: inSpec(sized(1, port))},
		"socat finds them there":                   {Before: inSpec(sized(3, adobesImage+port)), Object: inSpec(sized(1, adobesImage+port)), Want: loses},
		"on an unknown image":                      {Before: inSpec(sized(3, ownImage)), Object: inSpec(sized(1, ownImage)), Want: loses},
		"7 to 3":                                   {Before: inSpec(sized(7, "")), Object: inSpec(sized(3, "")), Want: loses},
		"grace in the same edit":                   {Before: stored(sized(3, ""), healthy), Object: inSpec(sized(1, grace)), Want: loses},
		"grace beforehand":                         {Before: stored(sized(3, grace), healthy), Object: inSpec(sized(1, grace))},
		"up, when settled":                         {Before: stored(sized(3, ""), healthy), Object: inSpec(sized(5, ""))},
		"up, with one down":                        {Before: stored(sized(3, ""), degraded), Object: inSpec(sized(5, ""))},
		"about to be formed":                       {Before: stored(sized(3, ""), "replicas: 3, readyReplicas: 3"), Object: inSpec(sized(5, ""))},
		"never formed, said once": {
			Before: stored(sized(3, ""), "replicas: 1"), Object: inSpec(sized(1, "")), Want: "warn replicas-before-formed spec.replicas",
		},
	}.Check(t, reviewer(t, anyHeap))
}

func TestOnlyTheDefaultImagesIdleMembersAreSlowToLeave(t *testing.T) {
	const outcome = "scaling from 3 to 1 can lose the quorum permanently, because "
	for image, want := range map[string]string{"": "even idle members", adobesImage: "members with clients", ownImage: "members with clients"} {
		edit := admissiontest.Case{Before: inSpec(image + "replicas: 3"), Object: inSpec(image + "replicas: 1")}
		if got := edit.Review(t, reviewer(t, anyHeap))[0].Message(); !strings.HasPrefix(got, outcome+want) {
			t.Errorf("%s gets %q", image, got)
		}
	}
}

func TestWhatKeepsAMemberFromLeaving(t *testing.T) {
	const loses, leaves = "scale-down-loses-quorum spec.replicas", "warn scale-down-leaves-voter spec.replicas"
	edit := func(from, to int, more, pod, want string) admissiontest.Case {
		sized := func(members int) string {
			return fmt.Sprintf("%sreplicas: %d, persistence: {reclaimPolicy: Delete}, pod: {terminationGracePeriodSeconds: 60, %s}", more, members, pod)
		}
		status := fmt.Sprintf("replicas: %d, readyReplicas: %[1]d, metaRootCreated: true", from)
		return admissiontest.Case{Before: stored(sized(from), status), Object: inSpec(sized(to)), Want: want}
	}
	const oldAdobe = "image: {repository: adobe/zookeeper, tag: 3.8.4-0.2.15-adobe-20250923}, "
	jmx := env("JAVA_TOOL_OPTIONS", "-Dcom.sun.management.jmxremote.port=9010 -Dcom.sun.management.jmxremote.authenticate=false")
	cases{
		"logback, 3 to 1":        edit(3, 1, oldAdobe, "", "deny "+loses),
		"logback, 5 to 3":        edit(5, 3, oldAdobe, "", leaves),
		"logback, 3 to 5":        edit(3, 5, oldAdobe, "", ""),
		"no logback":             edit(3, 1, adobesImage, "", ""),
		"a log of every JVM":     edit(3, 1, "", env("JDK_JAVA_OPTIONS", "-verbose:gc"), "deny "+loses),
		"a log of the server":    edit(3, 1, "", env("SERVER_JVMFLAGS", "-Xlog:gc"), ""),
		"a log to a file":        edit(3, 1, "", env("JAVA_TOOL_OPTIONS", "-Xlog:gc:file=/tmp/gc"), ""),
		"an old warning, up":     edit(3, 5, "", jmx, "warn jmx-invalid spec.replicas"),
		"an old warning, down":   edit(5, 3, "", jmx, "warn jmx-invalid spec.replicas"),
		"a harmless old warning": edit(3, 5, "adminServerService: {external: true}, ", "", ""),
	}.Check(t, reviewer(t, anyHeap))
}
