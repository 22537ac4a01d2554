package rules

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/admission/admissiontest"
)

const (
	onClusters = `{apiGroups: [zookeeper.pravega.io], apiVersions: [v1beta1], resources: [zookeeperclusters], operations: ["*"]}`
	onAlpha    = `{apiGroups: [zookeeper.pravega.io], apiVersions: [v2alpha1], resources: [zookeeperclusters], operations: ["*"]}`
	onSets     = `{apiGroups: [apps], apiVersions: [v1], resources: [statefulsets], operations: ["*"]}`
	onPods     = `{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}`
	onPVCs     = `{apiGroups: [""], apiVersions: [v1], resources: [persistentvolumeclaims], operations: [CREATE]}`

	production = `{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {tier: production}, annotations: {most: "1"}}}`
	maxOne     = `{apiVersion: v1, kind: ConfigMap, metadata: {name: limits}, data: {most: "1"}}`

	withParams     = `paramKind: {apiVersion: v1, kind: ConfigMap},`
	inProduction   = `matchResources: {namespaceSelector: {matchLabels: {tier: production}}},`
	deniedReplicas = "deny policy-denies spec.replicas"
	refusedChild   = "warn policy-refuses-child spec"
)

func TestPolicies(t *testing.T) {
	for name, c := range map[string]struct {
		on, expression, policy, binding, around string
		before, object, want                    string
	}{
		"sees the defaults":    {on: onClusters, expression: `object.spec.replicas < 3`, want: deniedReplicas},
		"in the other version": {on: onAlpha, expression: `!has(object.spec.commonLabels)`, want: "deny policy-denies spec"},
		"an edit of the labels alone": {
			on: onClusters, expression: `has(object.metadata.labels)`, want: "deny policy-denies metadata.labels",
			before: `{metadata: {labels: {a: b}}, spec: {}}`,
		},
		"no annotation lifts it": {
			on: onClusters, expression: `object.spec.replicas < 3`, want: deniedReplicas,
			object: `{metadata: {annotations: {webhook.zookeeper.pravega.io/allow: policy-denies}}, spec: {}}`,
		},
		"an error denies":       {on: onClusters, expression: `object.spec.absent == 1`, want: "deny policy-denies spec"},
		"unless it is ignored":  {on: onClusters, expression: `object.spec.absent == 1`, policy: `failurePolicy: Ignore,`},
		"what does not compile": {on: onClusters, expression: `object.spec.(`, want: "warn policy-warns spec"},
		"a false match condition": {
			on: onClusters, expression: `false`,
			policy: `matchConditions: [{name: a, expression: "false"}],`,
		},

		"a selected namespace": {
			on: onClusters, expression: `object.spec.replicas < 3`,
			binding: inProduction, around: production, want: deniedReplicas,
		},
		"an unknown namespace": {
			on: onClusters, expression: `false`,
			binding: `matchResources: {namespaceSelector: {matchExpressions: [{key: a, operator: DoesNotExist}]}},`,
		},
		"a namespace's annotation": {
			on: onClusters, expression: `object.spec.replicas <= int(namespaceObject.metadata.annotations.most)`,
			around: production, want: deniedReplicas,
		},
		"of an unknown namespace": {
			on: onClusters, expression: `object.spec.replicas <= int(namespaceObject.metadata.annotations.most)`,
		},

		"parameters": {
			on: onClusters, expression: `object.spec.replicas <= int(params.data.most)`, want: deniedReplicas,
			policy: withParams, binding: `paramRef: {name: limits, parameterNotFoundAction: Allow},`, around: maxOne,
		},
		"missing parameters": {
			on: onClusters, expression: `true`, want: "deny policy-denies spec",
			policy: withParams, binding: `paramRef: {name: other, parameterNotFoundAction: Deny},`, around: maxOne,
		},
		"unknown parameters": {
			on: onClusters, expression: `false`,
			policy: withParams, binding: `paramRef: {name: a, parameterNotFoundAction: Deny},`,
		},

		"the user is unknown": {on: onClusters, expression: `request.userInfo.username == 'flux'`},
		"through a variable too": {
			on: onClusters, expression: `variables.b`,
			policy: `variables: [{name: a, expression: request.userInfo.username}, {name: b, expression: "variables.a == 'flux'"}],`,
		},
		"and so are their rights": {on: onPods, expression: `authorizer.requestResource.check('use').allowed()`},
		"the controller is known": {
			on: onPods, expression: `!request.userInfo.username.endsWith(':statefulset-controller')`,
			want: refusedChild + ".pod",
		},
		"the operator may be named": {on: onSets, expression: `request.userInfo.username == 'system:serviceaccount:data:zk-op'`},
		"but is not Kubernetes": {
			on: onSets, expression: `request.userInfo.username.startsWith('system:serviceaccount:kube-system:')`,
			want: refusedChild,
		},

		"a PVC": {
			on: onPVCs, expression: `quantity(object.spec.resources.requests.storage).isLessThan(quantity('9Gi'))`,
			want: refusedChild + ".persistence",
		},
		"a pod's owner": {on: onPods, expression: `object.metadata.ownerReferences[0].kind == 'StatefulSet'`},
		"a child's update": {
			on: onSets, expression: `oldObject == null || object.spec.replicas <= oldObject.spec.replicas`,
			before: `spec: {}`, object: `spec: {replicas: 5}`, want: refusedChild,
		},
		"a child left alone": {on: onSets, expression: `false`, before: `spec: {}`, object: `spec: {domainName: example.com}`},
	} {
		t.Run(name, func(t *testing.T) {
			const head = `{apiVersion: admissionregistration.k8s.io/v1, metadata: {name: company}, kind: ValidatingAdmissionPolicy`
			store := storeOf(t, c.around,
				fmt.Sprintf(`%s, spec: {%s matchConstraints: {resourceRules: [%s]}, validations: [{expression: %q}]}}`, head, c.policy, c.on, c.expression),
				fmt.Sprintf(`%sBinding, spec: {%s policyName: company, validationActions: [Deny]}}`, head, c.binding))
			manifest := admissiontest.Case{Before: c.before, Object: cmp.Or(c.object, "spec: {}"), IsManifest: true}
			findings := manifest.Review(t, reviewerIn(t, store))
			if got := admissiontest.Brief(findings); got != c.want {
				t.Errorf("got %q, want %q: %v", got, c.want, findings)
			}
		})
	}
}
