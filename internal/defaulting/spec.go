package defaulting

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pravega/zookeeper-operator/api/v1beta1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

const defaultTickTime = 2000

func fillConfig(config *section) {
	config.fillInt("tickTime", defaultTickTime)
	config.fillInt("initLimit", 10)
	config.fillInt("syncLimit", 2)
	config.fillInt("globalOutstandingLimit", 1000)
	config.fillInt("preAllocSize", 65536)
	config.fillInt("snapCount", 10000)
	config.fillInt("commitLogCount", 500)
	config.fillInt("snapSizeLimitInKb", 4194304)
	config.fillInt("maxClientCnxns", 60)
	config.fillInt("autoPurgeSnapRetainCount", 3)
	config.fillInt("autoPurgePurgeInterval", 1)

	tick, ok := rawjson.Int(config.Get("tickTime"))
	if !ok && config.Get("tickTime") != nil {
		return
	}
	if tick == 0 {
		tick = defaultTickTime
	}
	config.fillInt("minSessionTimeout", 2*tick)
	config.fillInt("maxSessionTimeout", 20*tick)
}

// The operator defaults a probe as a whole or not at all.
func fillProbes(probes *section) {
	const timing = `"initialDelaySeconds":10,"periodSeconds":10,"timeoutSeconds":10,"failureThreshold":3`
	probes.fill("readinessProbe", `{`+timing+`,"successThreshold":1}`)
	probes.fill("livenessProbe", `{`+timing+`}`)
}

// With generateName there is no name yet, so the operator fills in the defaults that contain the name.
func fillLabels(labels *section, name jsontext.Value) {
	if name != nil {
		labels.fill("app", string(name))
		labels.fill("release", string(name))
	}
}

func fillPod(pod *section, name jsontext.Value) {
	pod.fillInt("terminationGracePeriodSeconds", v1beta1.DefaultTerminationGracePeriod)
	pod.fill("serviceAccountName", `"default"`)
	pod.within("labels", func(labels *section) { fillLabels(labels, name) })
	if name != nil && pod.Get("affinity") == nil {
		pod.fill("affinity", `{"podAntiAffinity":{"preferredDuringSchedulingIgnoredDuringExecution":[{"weight":20,`+
			`"podAffinityTerm":{"topologyKey":"kubernetes.io/hostname",`+
			`"labelSelector":{"matchExpressions":[{"key":"app","operator":"In","values":[`+string(name)+`]}]}}}]}}`)
	}
}

var portValues = func() (values [len(operator.NamedPorts)]string) {
	for i, port := range operator.NamedPorts {
		values[i] = `{"name":"` + port.Name + `","containerPort":` + strconv.Itoa(int(port.Number)) + `,"protocol":"TCP"}`
	}
	return values
}()

var allPorts = "[" + strings.Join(portValues[:], ",") + "]"

func fillPorts(spec *section) {
	spec.fill("ports", allPorts)
	if spec.Get("ports").Kind() == '[' {
		appendMissingPorts(spec)
	}
	for _, list := range [...]string{"containers", "initContainers"} {
		spec.each(list, func(container *section) { container.each("ports", fillProtocol) })
	}
}

func appendMissingPorts(spec *section) {
	named := map[string]bool{}
	spec.each("ports", func(port *section) {
		fillProtocol(port)
		named[rawjson.String(port.Get("name"))] = true
	})
	for i, port := range operator.NamedPorts {
		if !named[port.Name] {
			spec.patch.append("add", spec.pointer, "ports/-", portValues[i])
		}
	}
}

func fillProtocol(port *section) { port.fill("protocol", `"TCP"`) }

func fillStorage(spec *section) {
	storageType := spec.Get("storageType")
	switch {
	case storageType != nil && storageType.Kind() != '"':
		return
	case operator.IsEphemeral(rawjson.String(storageType)):
		spec.fill("ephemeral", "{}")
		return
	}
	// The operator writes the type only when it also fills in the policy or the size.
	incomplete := false
	spec.within("persistence", func(persistence *section) {
		incomplete = persistence.Get("reclaimPolicy") == nil
		persistence.fill("reclaimPolicy", `"`+string(v1beta1.VolumeReclaimPolicyRetain)+`"`)
		persistence.within("spec", func(pvc *section) {
			pvc.fill("accessModes", `["ReadWriteOnce"]`)
			pvc.within("resources", func(resources *section) {
				resources.within("requests", func(requests *section) {
					incomplete = incomplete || requests.Get("storage") == nil
					fillSize(requests)
				})
			})
		})
	})
	if incomplete {
		spec.fill("storageType", `"persistence"`)
	}
}

// Without a size, the operator replaces all requests. Adding a size beside other requests would preserve those requests, and
// so change the PVC.
func fillSize(requests *section) {
	if !slices.ContainsFunc(requests.Object, func(m rawjson.Member) bool { return string(m.Name) != "storage" }) {
		requests.fill("storage", `"`+v1beta1.DefaultZookeeperCacheVolumeSize+`"`)
	}
}
