package operator

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
)

func (o outcome) onServices(c change) []Effect {
	var isChanged func(was, now *corev1.Service) bool
	services := o.New.Children.Services()
	switch section, _, _ := strings.Cut(strings.TrimPrefix(c.setting, "spec."), "."); section {
	case "ports":
		isChanged = func(was, now *corev1.Service) bool { return differs(was.Spec.Ports, now.Spec.Ports) }
	case "domainName", "headlessService":
		isChanged = changesOnly(o.New.Children.HeadlessService)
	case "clientService":
		isChanged = changesOnly(o.New.Children.ClientService)
	case "adminServerService":
		isChanged = changesOnly(o.New.Children.AdminServerService)
	default:
		return nil
	}
	var names []string
	for i, was := range o.Old.Children.Services() {
		if isChanged(was, services[i]) {
			names = append(names, was.Name)
		}
	}
	switch {
	case len(names) == 0 && c.setting == "spec.ports":
		return nil
	case len(names) == 0:
		return []Effect{c.effect(Ignored, nil, "the Service ends up with the same annotations")}
	case o.hold != nil && o.hold.skipsServices && c.setting == "spec.ports":
		// The effect on the pods already reports the hold.
		return nil
	case o.hold != nil && o.hold.skipsServices:
		return o.hold.effect(c)
	}
	names = slices.DeleteFunc(names, o.isAsWanted)
	if len(names) == 0 {
		return []Effect{c.effect(Ignored, nil, "no Service took the old value, so none changes")}
	}
	return []Effect{c.effect(Update, ofKind("Service", names...), "%s %s", theServices(names), o.serviceChange(c, len(names)))}
}

func changesOnly(service *corev1.Service) func(was, now *corev1.Service) bool {
	return func(was, now *corev1.Service) bool {
		return now == service && (was.Spec.Type != now.Spec.Type || differs(was.Annotations, now.Annotations))
	}
}

func (o outcome) serviceChange(c change, services int) string {
	switch {
	case c.setting != "spec.adminServerService.external":
		return plural(services, "changes in place", "change in place")
	case o.New.Spec.AdminServerService.External:
		return "becomes a LoadBalancer"
	}
	return "loses its load balancer"
}

// heldServices names the Services that change because a hold ends, unless another effect already names them.
func (o outcome) heldServices(named []Effect) []Effect {
	if o.released == nil {
		return nil
	}
	var names []string
	for _, service := range o.New.Children.Services() {
		isNamed := slices.ContainsFunc(named,
			func(e Effect) bool { return slices.Contains(e.Objects, "Service/"+service.Name) })
		if live := o.Live.Services[service.Name]; live != nil && !IsSynced(live, service) && !isNamed {
			names = append(names, service.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	change := plural(len(names), "changes", "change")
	return []Effect{newEffect(Update, o.released.endedBy, ofKind("Service", names...), "%s%s %s",
		earlierEditsArrive, theServices(names), change)}
}

// isAsWanted reports whether a Service already matches the new spec, because a hold kept it from changing.
func (o outcome) isAsWanted(name string) bool {
	live := o.Live.Services[name]
	return o.released != nil && live != nil &&
		slices.ContainsFunc(o.New.Children.Services(),
			func(s *corev1.Service) bool { return s.Name == name && IsSynced(live, s) })
}

// IsSynced compares what SyncService copies.
func IsSynced(live, rendered *corev1.Service) bool {
	return HasAllOf(live, rendered) && len(live.Spec.Ports) == len(rendered.Spec.Ports) && len(live.Annotations) == len(rendered.Annotations)
}

// HasAllOf is like IsSynced, but lets the live Service have further ports and annotations.
func HasAllOf(live, rendered *corev1.Service) bool {
	for key, value := range rendered.Annotations {
		if has, isSet := live.Annotations[key]; !isSet || has != value {
			return false
		}
	}
	// The API server has filled in the rest of each live port.
	isMissing := func(port corev1.ServicePort) bool {
		return !slices.ContainsFunc(live.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == port.Name && p.Port == port.Port })
	}
	isLoadBalancer := func(s *corev1.Service) bool { return s.Spec.Type == corev1.ServiceTypeLoadBalancer }
	return isLoadBalancer(live) == isLoadBalancer(rendered) && !slices.ContainsFunc(rendered.Spec.Ports, isMissing)
}

func theServices(names []string) string {
	return plural(len(names), "the Service ", "the Services ") + plaintext.List(names, len(names))
}
