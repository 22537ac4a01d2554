package alerts

import (
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

const casesFile = "testdata/cases.yaml"

// The first document of the component is the PrometheusRule. Another test holds the chart's equal to it.
var shippedFile = filepath.Join(controlplane.Root(), "config/webhook/components/monitoring/monitoring.yaml")

func read[T any](t *testing.T, path string) (document T) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(content, &document)
	}
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func TestEachAlertHasACaseThatFiresAndOneThatDoesNot(t *testing.T) {
	type cases struct {
		Tests []struct {
			Checks []struct {
				AlertName string
				Expected  []struct{} `json:"exp_alerts"`
			} `json:"alert_rule_test"`
		}
	}
	fires, rests := map[string]bool{}, map[string]bool{}
	for _, test := range read[cases](t, casesFile).Tests {
		for _, check := range test.Checks {
			if len(check.Expected) > 0 {
				fires[check.AlertName] = true
			} else {
				rests[check.AlertName] = true
			}
		}
	}
	type prometheusRule struct {
		Spec struct {
			Groups []struct{ Rules []struct{ Alert string } }
		}
	}
	shipped := 0
	for _, group := range read[prometheusRule](t, shippedFile).Spec.Groups {
		for _, rule := range group.Rules {
			shipped++
			if !fires[rule.Alert] || !rests[rule.Alert] {
				t.Errorf("%s lacks a case in %s", rule.Alert, casesFile)
			}
		}
	}
	if shipped != len(fires) || shipped != len(rests) {
		t.Errorf("%d alerts are shipped, but the cases name %v and %v", shipped, fires, rests)
	}
}
