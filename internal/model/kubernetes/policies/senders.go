package policies

import (
	"regexp"
	"strings"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/state"
)

// Sender is who makes a request.
type Sender int

const (
	// Anyone is whoever applies the manifest. Nothing is known of them.
	Anyone Sender = iota
	// Operator has a ServiceAccount whose name and namespace are its installer's choice.
	Operator
	// StatefulSetController creates pods and their claims.
	StatefulSetController
)

const operatorAccount = "zookeeper-operator"

var accountLiteral = regexp.MustCompile(`system:serviceaccounts?:([\w-]+)(?::([\w.-]*))?`)

// identities returns who the sender may be, as far as a policy can tell them apart. A refusal counts if all get it.
func (s Sender) identities(policy *definition) []user.Info {
	switch s {
	case StatefulSetController:
		return []user.Info{account("kube-system", "statefulset-controller")}
	case Operator:
		identities := []user.Info{account(operatorAccount, operatorAccount)}
		// The operator may be any account that the policy names, except one of Kubernetes' own.
		for _, literal := range accountLiteral.FindAllStringSubmatch(strings.Join(state.Expressions(policy), "\n"), -1) {
			namespace, name := literal[1], literal[2]
			if name == "" {
				name = operatorAccount
			}
			if namespace != "kube-system" {
				identities = append(identities, account(namespace, name))
			}
		}
		return identities
	default:
		return []user.Info{&user.DefaultInfo{Name: "unknown", Groups: []string{user.AllAuthenticated}}}
	}
}

func account(namespace, name string) user.Info {
	return &user.DefaultInfo{
		Name:   serviceaccount.MakeUsername(namespace, name),
		Groups: append(serviceaccount.MakeGroupNames(namespace), user.AllAuthenticated),
	}
}
