// Package alerts reads the shipped alert rules and dashboard, and tests them. With the tag "promtool" the tests also run
// them, as "make test-alerts" does.
package alerts

import (
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

// Rules is a Prometheus rule file.
type Rules struct {
	Groups []struct {
		Name  string `json:"name"`
		Rules []Rule `json:"rules"`
	} `json:"groups"`
}

// Rule is one alert.
type Rule struct {
	Alert       string            `json:"alert"`
	Expr        string            `json:"expr"`
	For         string            `json:"for"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// All returns the rules of every group.
func (r Rules) All() (all []Rule) {
	for _, group := range r.Groups {
		all = append(all, group.Rules...)
	}
	return all
}

// Shipped returns the alerts of the webhook and of the monitor, from the components that are generated from the chart.
func Shipped() (all Rules, _ error) {
	for _, name := range []string{"monitoring", "monitor-alerts"} {
		// The first document is the PrometheusRule.
		var resource struct{ Spec Rules }
		if err := readFile(filepath.Join("config/webhook/components", name, name+".yaml"), &resource); err != nil {
			return all, err
		}
		all.Groups = append(all.Groups, resource.Spec.Groups...)
	}
	return all, nil
}

// DashboardQueries returns each query by its panel's title and its reference, with values for the dashboard's variables.
func DashboardQueries() (map[string]string, error) {
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ RefID, Expr string }
		}
	}
	err := readFile("config/webhook/chart/dashboard.json", &dashboard)
	queries, variables := map[string]string{}, strings.NewReplacer("$namespace", ".*", "$__rate_interval", "5m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries[panel.Title+"/"+target.RefID] = variables.Replace(target.Expr)
		}
	}
	return queries, err
}

func readFile[T any](path string, into *T) error {
	content, err := os.ReadFile(filepath.Join(controlplane.Root(), path))
	if err != nil {
		return err
	}
	return yaml.Unmarshal(content, into)
}
