package rules

import (
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

var referenceMissing = &validation.Rule{
	ID: "reference-missing", Severity: validation.Warn,
	Consequence: "A pod waits until each ConfigMap, Secret, key and PVC that it needs exists. " +
		"The webhook has no right to read Secrets, so only the command line looks for those.",
	Remedy: "Create it, fix the name, or mark the reference as optional.",
	Example: example(`spec: {pod: {env: [{name: LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: log-level}}}]}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {level: debug}}`),
	State: func(u cluster.Update, found *validation.Collector) {
		reported := 0
		for _, reference := range state.References(&u.ZookeeperCluster) {
			lack := whatIsMissing(u.State, reference)
			if lack == "" {
				continue
			}
			if reported == maxPerRule || !makesPods(u) {
				return
			}
			found.Add(reference.Field, "%s, so %s", lack, outcomeIfPodFails(u)).
				Fix("create it, or fix the name")
			reported++
		}
	},
}

func whatIsMissing(snapshot *state.Snapshot, reference state.Reference) string {
	exists, known := reference.Kind.Has(snapshot, reference.Name)
	if !known {
		return ""
	}
	if !exists {
		return "there is no " + reference.Kind.Name + " " + quote(reference.Name)
	}
	for _, key := range reference.Keys {
		if !hasKey(snapshot, reference, key) {
			return "the " + reference.Kind.Name + " " + quote(reference.Name) + " has no key " + quote(key)
		}
	}
	return ""
}

func hasKey(snapshot *state.Snapshot, reference state.Reference, key string) (ok bool) {
	if reference.Kind == state.Secrets.Kind {
		secret, _ := state.Secrets.Get(snapshot, reference.Name)
		_, ok = secret.Data[key]
		return ok
	}
	config, _ := state.ConfigMaps.Get(snapshot, reference.Name)
	_, ok = config.Data[key]
	return ok
}
