package defaulting

import (
	"strconv"
	"strings"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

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
