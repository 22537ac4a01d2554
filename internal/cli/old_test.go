package cli

import (
	"path/filepath"
	"strings"
	"testing"
)

func withDisk(size string) string {
	return ordersWith("spec: {persistence: {spec: {resources: {requests: {storage: " + size + "}}}}}")
}

func inNamespace(namespace, manifest string) string {
	return strings.Replace(manifest, "metadata:\n", "metadata:\n  namespace: "+namespace+"\n", 1)
}

func TestOldClustersArePaired(t *testing.T) {
	small, large := withDisk("10Gi"), withDisk("50Gi")
	regions := []string{"eu/zk.yaml", small, "us/zk.yaml", large}
	for name, c := range map[string]struct {
		old, now []string
		// path is below the new folder. want has each plan's file and action.
		path, want string
	}{
		"identical trees":       {regions, regions, "", "eu/zk.yaml none, us/zk.yaml none"},
		"one disk shrunk":       {regions, []string{"eu/zk.yaml", small, "us/zk.yaml", small}, "", "eu/zk.yaml none, us/zk.yaml denied"},
		"a region added first":  {regions[2:], regions, "", "eu/zk.yaml create, us/zk.yaml none"},
		"a region removed":      {regions, regions[2:], "", "us/zk.yaml none, eu/zk.yaml delete"},
		"one added, one gone":   {regions, []string{"ap/zk.yaml", small, "us/zk.yaml", large}, "", "ap/zk.yaml create, us/zk.yaml none, eu/zk.yaml delete"},
		"a file renamed":        {regions, []string{"eu/zk.yaml", small, "us/main.yaml", large}, "", "eu/zk.yaml none, us/main.yaml none"},
		"the only one moved":    {regions[:2], []string{"apps/main.yaml", small}, "", "apps/main.yaml none"},
		"one file named":        {regions, regions, "us/zk.yaml", "us/zk.yaml none, eu/zk.yaml delete"},
		"one subfolder named":   {regions, regions, "us", "us/zk.yaml none, eu/zk.yaml delete"},
		"no old cluster":        {[]string{"a.yaml", "kind: ConfigMap"}, regions[:2], "", "eu/zk.yaml create"},
		"no old file":           {nil, regions[:2], "", "eu/zk.yaml create"},
		"a dump has namespaces": {[]string{"dump.yaml", inNamespace("a", large)}, regions[:2], "", "eu/zk.yaml denied"},
		"another namespace": {[]string{"eu/zk.yaml", inNamespace("a", large)}, []string{"eu/zk.yaml", inNamespace("b", small)}, "",
			"eu/zk.yaml create, eu/zk.yaml delete"},
		"namespaces beat paths": {
			[]string{"x/zk.yaml", inNamespace("a", small), "y/zk.yaml", inNamespace("b", large)},
			[]string{"x/zk.yaml", inNamespace("b", large), "y/zk.yaml", inNamespace("a", small)}, "", "x/zk.yaml none, y/zk.yaml none"},
	} {
		t.Run(name, func(t *testing.T) {
			old, path := folderWith(t, c.old...), filepath.Join(folderWith(t, c.now...), c.path)
			var got []string
			for _, plan := range webhook(t, "", "plan", "-o", "json", "--old", old, path).plans(t) {
				action := string(plan.Action)
				if plan.Denied {
					action = "denied"
				}
				got = append(got, filepath.Base(filepath.Dir(plan.File))+"/"+filepath.Base(plan.File)+" "+action)
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if r := webhook(t, "", "check", "--old", old, path); (r.status == exitDenied) != strings.Contains(c.want, "denied") || r.status == exitFailed {
				t.Errorf("check: %+v", r)
			}
		})
	}
}

func TestAmbiguousPairsNameBothFiles(t *testing.T) {
	one, two := []string{"zk.yaml", withDisk("1Gi")}, []string{"eu/a.yaml", withDisk("1Gi"), "us/b.yaml", withDisk("2Gi")}
	webhook(t, "", "check", "--old", folderWith(t, two...), folderWith(t, one...)).expect(t, exitFailed).
		stderrHas(t, "eu/a.yaml", "us/b.yaml", "zk.yaml")
	webhook(t, "", "check", "--old", folderWith(t, one...), folderWith(t, two...)).expect(t, exitFailed).
		stderrHas(t, "eu/a.yaml", "us/b.yaml", "zk.yaml")

	dump := folderWith(t, "dump.yaml", inNamespace("a", withDisk("1Gi"))+"---\n"+inNamespace("b", withDisk("9Gi")))
	webhook(t, withDisk("1Gi"), "check", "--old", dump, "-").expect(t, exitFailed).stderrHas(t, `namespace "a"`, `namespace "b"`)
	webhook(t, withDisk("1Gi"), "check", "--old", dump, "-n", "a", "-").expect(t, 0)
	webhook(t, withDisk("1Gi"), "check", "--old", dump, "-n", "b", "-").expect(t, exitDenied).stdoutHas(t, "disk-shrunk")
}
