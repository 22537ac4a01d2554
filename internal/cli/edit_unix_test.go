//go:build unix

package cli

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestAnEditKeepsTheFilesOwner(t *testing.T) {
	// Root can give a file to anyone, and any other user to one of their own groups.
	user, group := 1234, 5678
	if os.Geteuid() != 0 {
		groups, _ := os.Getgroups()
		groups = slices.DeleteFunc(groups, func(id int) bool { return id == os.Getegid() })
		if len(groups) == 0 {
			t.Skip("it takes root, or a second group, to give a file another owner")
		}
		user, group = os.Geteuid(), groups[0]
	}
	for _, command := range []string{"convert --to v2alpha1 -w", "check --fix"} {
		const spec = "spec:\n  size: 5\n"
		path := writeFile(t, t.TempDir(), "zk.yaml", head+spec)
		if err := os.Chown(path, user, group); err != nil {
			t.Fatal(err)
		}
		webhook(t, "", append(strings.Fields(command), path)...).expect(t, 0)
		var after syscall.Stat_t
		if err := syscall.Stat(path, &after); err != nil || contentOf(t, path) == head+spec {
			t.Fatalf("%s did not rewrite the file: %v", command, err)
		}
		if int(after.Uid) != user || int(after.Gid) != group || after.Mode&0o777 != 0o640 {
			t.Errorf("after %s it belongs to %d:%d, with mode %o", command, after.Uid, after.Gid, after.Mode)
		}
	}
}
