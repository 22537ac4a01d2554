package images

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"
)

func describe(image Image) string {
	switch {
	case image.Release != nil:
		return image.Release.Tag + image.Release.Dates.First
	case image.Publisher != nil:
		return image.Publisher.Name
	}
	return "unknown"
}

func TestIdentify(t *testing.T) {
	const adobe, adobesRow = "3.8.4-0.2.15-adobe-20250923", "3.8.*-adobe-*20240820"
	for _, c := range [][3]string{
		{"pravega/zookeeper", "0.2.14", "0.2.14"},
		{"docker.io/pravega/zookeeper", "0.2.15@sha256:abc", "0.2.15"},
		{"registry.example:5000/hub/pravega/zookeeper", "0.2.13", "0.2.13"},
		{"registry.example/pravega-zookeeper", "0.2.13", "0.2.13"},
		{"pravega/zookeeper:0.2.15@sha256", "abc", "0.2.15"},
		{"pravega/zookeeper@sha256", "abc", "Pravega"},
		{"pravega/zookeeper", "0.2.14-patched", "Pravega"},
		{"registry.example/adobe/zookeeper-operator/zookeeper", adobe, adobesRow},
		{"adobe/zookeeper", adobe, adobesRow},
		{"adobe/zookeeper", "3.8.3-0.2.15-adobe-20231117", "3.8.*-adobe-*20231117"},
		{"adobe/zookeeper", "3.8.4-0.2.15-adobe-20240819-rc1", "3.8.*-adobe-*20240301"},
		{"adobe/zookeeper", "3.8.4-0.2.15-adobe-20251224", "Adobe"},
		{"adobe/zookeeper", "3.8.4-0.2.15-adobe-next", "Adobe"},
		{"registry.example/zk", adobe, adobesRow},
		{"registry.example/zookeeper-operator/zookeeper", "0.2.15", "unknown"},
		{"adobe/zookeeper", "0.2.14", "Adobe"},
		{"adobe/zookeeper", "3.8.4-apache", "unknown"},
		{"notpravega/zookeeper", "0.2.14", "unknown"},
		{"pravega/zookeeper-operator", "0.2.14", "unknown"},
		{"registry.example/zookeeper", "0.2.14", "unknown"},
		{"", "", "unknown"},
	} {
		if got := describe(Identify(c[0], c[1])); got != c[2] {
			t.Errorf("%s:%s is taken for %s, not %s", c[0], c[1], got, c[2])
		}
	}
}

func TestEveryRowIsFoundByItsTag(t *testing.T) {
	for _, release := range releases {
		for _, repository := range release.Publisher.Repositories {
			if got := Identify(repository, strings.ReplaceAll(release.Tag, "*", cmp.Or(release.Dates.First, "1"))); got.Release != release {
				t.Errorf("%s in %s is taken for %s", release, repository, describe(got))
			}
		}
	}
}

func TestLacksScripts(t *testing.T) {
	for image, want := range map[string]bool{
		"zookeeper:3.9": true, "docker.io/zookeeper": true, "registry.example/library/zookeeper:3": true,
		"bitnami/zookeeper@sha256:abc": true, "adobe/zookeeper:3.9.6-apache": true,
		"registry.example/zookeeper:3.9": false, "pravega/zookeeper:0.2.14": false, "team/zookeeper": false,
	} {
		if got := LacksScripts(Split(image)); got != want {
			t.Errorf("%s: %t", image, got)
		}
	}
}

func TestWhatHoldsForEveryReleaseThatAnImageMayBe(t *testing.T) {
	facts := func(i Image) string {
		return fmt.Sprint(i.Javas(), i.Launcher() != nil, i.HasZooKeeperFrom(Version{3, 7, 0}),
			i.HasZooKeeperBefore(Version{3, 8, 0}), i.LacksBuildFor("arm64"))
	}
	for image, want := range map[Image]string{
		{}:                                      "[11 17 21] false false false false",
		{Publisher: Pravega}:                    "[11] true false true true",
		{Publisher: Pravega, IsRebuilt: true}:   "[11] true false true false",
		{Publisher: Adobe}:                      "[17 21] true true false false",
		Identify("pravega/zookeeper", "0.2.14"): "[11] true true true true",
	} {
		if got := facts(image); got != want {
			t.Errorf("%s: got %s, want %s", describe(image), got, want)
		}
	}
}

func TestBases(t *testing.T) {
	bases, err := ParseBases([]string{
		"registry.example:5000/zk=pravega/zookeeper:0.2.14", "registry.example:5000/zk:8=adobe/zookeeper:3.9.6-0.2.15-adobe-*",
		"team/zk=pravega/zookeeper",
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{"registry.example:5000/zk", "7", "0.2.14"},
		{"registry.example:5000/zk", "8@sha256:abc", "3.9.*-adobe-*20260225"},
		{"team/zk", "0.2.13", "0.2.13"},
		{"team/zk", "7", "Pravega"},
		{"other/team/zk", "0.2.13", "unknown"},
	} {
		if got := bases.Identify(c[0], c[1]); describe(got) != c[2] || got.IsStock() {
			t.Errorf("%s:%s is taken for %+v, not a build on %s", c[0], c[1], got, c[2])
		}
	}
	for setting, want := range map[string]string{
		"team/zk": "OWN=KNOWN", "=pravega/zookeeper": "before the equals sign", "Team/ZK=pravega/zookeeper": "before the equals sign",
		"team/zk=zookeeper:3.9": "not a known image", "team/zk=pravega/zookeeper:0.3": "pravega/zookeeper:0.2.15",
	} {
		if _, err := ParseBases([]string{setting}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", setting, err)
		}
	}
}

func TestTheDocsHaveTheTable(t *testing.T) {
	page, err := os.ReadFile("../../../docs/images.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range releases {
		probes, dates := "`socat`", ""
		if r.Scripts.UseNetcat {
			probes = "`nc`"
		}
		if r.Dates.First != "" {
			dates = fmt.Sprintf(", `%s` to %s", r.Dates.First, cmp.Or(strings.ReplaceAll("`"+r.Dates.Last+"`", "``", ""), "the latest"))
		}
		var faults []string
		for i, has := range []bool{r.ZooKeeper.NettyNeedsQuorum(), r.Scripts.HelperLogs, r.Scripts.HelperTLSPort != 0, r.Scripts == rootsScripts} {
			if has {
				faults = append(faults, []string{"Netty", "Logback", "Port 2182", "Root only"}[i])
			}
		}
		row := fmt.Sprintf("| `%s`%s | %s | %d | %s | %s | %s |\n", r, dates, r.ZooKeeper, r.Java, probes,
			strings.Join(r.Architectures, ", "), cmp.Or(strings.Join(faults, ", "), "-"))
		if !strings.Contains(string(page), row) {
			t.Errorf("docs/images.md lacks the row\n%s", row)
		}
	}
}
