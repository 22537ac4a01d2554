package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
	"github.com/zookeeper-webhook/zookeeper-webhook/test/pages"
)

var (
	// placeholders has what a reader would fill in.
	placeholders = map[string]string{
		"REGISTRY": "registry.example", "NAMESPACE": installName, "SERVICE": installName, "NAME": installName,
		"RULE-ID": "even-ensemble", "ID": "even-ensemble", "FILE": "zookeeper.yaml", "PATH": "manifests", "CHART": "chart",
	}
	// A variable is matched with its sign, so that it is no placeholder.
	capitals = regexp.MustCompile(`^[A-Z_]+=|\$?\b[A-Z][A-Z_-]+\b`)
	// A sentence may name a command, or some of its flags, and give it nothing to work on.
	mention   = regexp.MustCompile(`^(\S*webhook|kubectl|helm)( [a-z][a-z-]*)?( -o \w+| --?[\w-]+(=\w+| [A-Z-]+)?)*$`)
	goCommand = regexp.MustCompile(`^([A-Z_]+=\S+ )*go `)
	serve     = regexp.MustCompile(`^\S*webhook serve [^#]*`)
)

// TestPages runs each command that a page prints, unless the page says who does, or why nobody can. test/pages has the marks.
func TestPages(t *testing.T) {
	t.Parallel()
	root := controlplane.Root()
	r := startReader(t)
	docs := must(fs.Glob(os.DirFS(root), "docs/*.md"))
	for _, path := range append([]string{"README.md", chartPath + "/README.md"}, docs...) {
		t.Run(path, func(t *testing.T) {
			page, err := pages.Read(filepath.Join(root, path))
			check(t, err)
			// A page can have files of its own in testdata/pages/PAGE, and a section in PAGE-HEADING.
			own := "testdata/pages/" + strings.TrimSuffix(filepath.Base(path), ".md")
			ofThePage := r.openFolder(t, own)
			for _, command := range page.Commands {
				sh, section := ofThePage, own+"-"+strings.ReplaceAll(command.Heading, " ", "-")
				if _, err := os.Stat(section); err == nil {
					sh = r.openFolder(t, section)
				}
				if err := r.try(t, sh, command); err != nil {
					t.Errorf("%s:%d: %s\n%v", path, command.Line, command.Text, err)
				}
			}
		})
	}
}

func (r *reader) try(t *testing.T, sh shell, command pages.Command) error {
	line := capitals.ReplaceAllStringFunc(command.Text, func(word string) string {
		if value, isPlaceholder := placeholders[word]; isPlaceholder {
			return value
		}
		return word
	})
	switch {
	case command.NotRun != "":
		t.Logf("line %d is not run: %s", command.Line, command.NotRun)
		return nil
	case command.RunBy != "":
		return findTest(command.RunBy+`\(`, "test", "cmd", "internal")
	case strings.Contains(line, "://"):
		return errors.New("it names an address, so it needs a mark")
	case goCommand.MatchString(line):
		return checkGoCommand(line)
	case command.Inline && mention.MatchString(command.Text):
		return r.checkFlags(t, sh, line)
	case serve.MatchString(line):
		server, err := controlplane.StartServer(sh.command("exec " + serve.FindString(line) + ` "$@"`))
		if err != nil {
			return err
		}
		return unless(server.Stop() == 0, "%s", server.Log())
	}
	ran := r.follow(t, sh, line)
	// A substitution can hide this from the status.
	if strings.Contains(ran.output, "command not found") {
		return fmt.Errorf("it needs a mark, or a program in newShell: %s", ran.output)
	}
	if command.Output != "" {
		return unless(command.Shows(ran.output), "it prints instead:\n%s", ran.output)
	}
	return unless(ran.status == command.Status, "exit status %d, want %d:\n%s", ran.status, command.Status, ran.output)
}

// All three programs parse their flags before they print help.
func (r *reader) checkFlags(t *testing.T, sh shell, line string) error {
	// The first may be taken as the value of a flag.
	helped := r.run(t, sh.command(line+" --help=true --help"))
	return unless(helped.status == 0 || strings.Contains(helped.output, `invalid argument "--help=true"`), "%s", helped.output)
}

// checkGoCommand looks for the packages and tests that it names. Running it would build the product, or start these tests again.
func checkGoCommand(line string) error {
	words := strings.Fields(strings.NewReplacer("=", " ", "'", "").Replace(line))
	valueOf := func(flag string) string {
		if at := slices.Index(words, flag); at >= 0 && at+1 < len(words) {
			return words[at+1]
		}
		return ""
	}
	for _, word := range words {
		if !strings.HasPrefix(word, "./") {
			continue
		}
		dir := filepath.Join(valueOf("-C"), strings.TrimSuffix(word, "..."))
		if _, err := os.Stat(filepath.Join(controlplane.Root(), dir)); err != nil {
			return err
		}
		if name, _, _ := strings.Cut(strings.Trim(valueOf("-run"), "^$"), "/"); name != "" {
			return findTest(`\w*(`+name+`)`, dir)
		}
	}
	return nil
}

func findTest(pattern string, dirs ...string) error {
	declaration, checkout, found := regexp.MustCompile(`(?m)^func `+pattern), os.DirFS(controlplane.Root()), false
	for _, dir := range dirs {
		err := fs.WalkDir(checkout, dir, func(path string, _ fs.DirEntry, err error) error {
			found = found || strings.HasSuffix(path, "_test.go") && declaration.Match(must(fs.ReadFile(checkout, path)))
			return err
		})
		if err != nil || found {
			return err
		}
	}
	return fmt.Errorf("no test in %s matches %s", dirs, pattern)
}
