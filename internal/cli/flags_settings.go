package cli

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/manifest"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/source"
)

// settable has the flags that a repository's settings file may set. The repository may be untrusted, and the other
// flags could reach an API server, run a program from a kubeconfig, write files or print passwords. The value is true
// if the flag takes a path.
var settable = map[string]bool{
	"accept": false, "allow": false, "base": false, "chart": true, "crd": true, "default-image-repository": false, "default-image-tag": false,
	"diff": false, "exclude": false, "fail-on": false, "field-manager": false, "ignore-unrelated": false, "image-base": false,
	"kubernetes-version": false, "namespace": false, "output": false, "pull-charts": false, "release-name": false, "rule": false,
	"server-side": false, "state": true, "validate": false, "values": true, "warn-only": false, "ask-members": false,
}

// applySettings gives the flags that the user has not set their values from the settings file, and returns that file's
// folder. applySettings skips a setting that only the other command takes.
func applySettings(cmd, other *cobra.Command, path string) (root string, _ error) {
	settings, err := source.ReadSettings(path)
	if err != nil {
		return "", err
	}
	flags := cmd.Flags()
	for _, name := range slices.Sorted(maps.Keys(settings.Flags)) {
		isPath, isSettable := settable[name]
		flag := flags.Lookup(name)
		switch {
		case !isSettable:
			return "", fmt.Errorf("%s: %s cannot be set here: use releases, or one of %s",
				settings.Path, plaintext.Quote(name), strings.Join(slices.Sorted(maps.Keys(settable)), ", "))
		case flag == nil || flag.Changed, name == "base" && (flags.Changed("old") || path == manifest.Stdin), name == "state" && flags.Changed("live"):
			continue
		case name == "pull-charts" && !flags.Changed("base"):
			say(cmd, "note: pull-charts in %s counts only with --base, which limits the URLs: pass --pull-charts", settings.Path)
			continue
		}
		for _, value := range settings.Flags[name] {
			if isPath {
				at := strings.Index(value, "=") + 1
				resolved, err := settings.Resolve(value[at:])
				if err == nil && name == "state" && manifest.IsFolder(resolved) {
					err = errors.New("name a file, since a link in a folder could lead out of the repository")
				}
				if err != nil {
					return "", fmt.Errorf("%s: %s: %s: %w", settings.Path, name, plaintext.Quote(value), err)
				}
				value = value[:at] + resolved
			}
			if err := flags.Set(name, value); err != nil && other.Flags().Set(name, value) != nil {
				return "", fmt.Errorf("%s: %w", settings.Path, err)
			}
		}
	}
	if namespace := flags.Lookup("namespace"); settings.Flags["namespace"] != nil {
		// Unlike the --namespace flag, the setting is valid without --state, --live or --old.
		namespace.Changed = false
	}
	return filepath.Dir(settings.Path), nil
}
