package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/kube/crd"
)

// defaultName is that of the shipped namespace, Service and webhook configurations.
const (
	defaultName = "zookeeper-webhook"
	defaultPort = 9443
)

// serviceFlags say how the API server reaches an install in the cluster.
type serviceFlags struct {
	name, injectCAFrom string
	port               int32
}

func (f *serviceFlags) register(cmd *cobra.Command, port int32, portUsage string) {
	cmd.Flags().StringVar(&f.name, "service", defaultName, "`name` of the webhook's Service")
	cmd.Flags().Int32Var(&f.port, "service-port", port, portUsage)
	cmd.Flags().StringVar(&f.injectCAFrom, "inject-ca-from", "",
		"have cert-manager fill in the CRD's caBundle from this Certificate, as `NAMESPACE/NAME`")
}

func (f *serviceFlags) install(namespace string) (crd.Install, error) {
	from, certificate, _ := strings.Cut(f.injectCAFrom, "/")
	switch {
	case len(validation.IsDNS1123Label(f.name)) > 0 || len(validation.IsDNS1123Label(namespace)) > 0:
		return crd.Install{}, fmt.Errorf("%q in %q cannot be a Service: --service takes its name, and -n its namespace",
			f.name, namespace)
	case len(validation.IsValidPortNum(int(f.port))) > 0:
		return crd.Install{}, errors.New("--service-port must be from 1 to 65535")
	case f.injectCAFrom != "" && (from == "" || certificate == ""):
		return crd.Install{}, errors.New("--inject-ca-from takes a Certificate as NAMESPACE/NAME")
	}
	return crd.Install{Namespace: namespace, Service: f.name, Port: f.port, InjectCAFrom: f.injectCAFrom}, nil
}

type crdOptions struct {
	kube    kubeFlags
	service serviceFlags
	format  dataFormat
}

func newCRDCommand() *cobra.Command {
	o := crdOptions{format: yamlFormat}
	cmd := &cobra.Command{
		Use:   "crd [FILE]",
		Short: "Print the operator's CRD with v2alpha1 added, for GitOps",
		Long: `Print the CRD in FILE, or the installed one, with v2alpha1 and the conversion
webhook added. The deepest descriptions are left out, so that "kubectl apply" accepts it.`,
		Example: `  webhook crd | kubectl apply -f -
  webhook crd --inject-ca-from zookeeper-webhook/zookeeper-webhook operator-crd.yaml > crd.yaml`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeManifests, RunE: o.run,
	}
	o.kube.register(cmd)
	o.kube.registerNamespace(cmd, `namespace of the webhook's Service (default "`+defaultName+`")`)
	o.service.register(cmd, defaultPort, "port of the webhook's Service")
	addChoice(cmd, &o.format, "output", "o", "output format", yamlFormat, jsonFormat)
	return cmd
}

func (o *crdOptions) run(cmd *cobra.Command, args []string) error {
	install, err := o.service.install(cmp.Or(o.kube.namespace(), defaultName))
	if err != nil {
		return err
	}
	definition, err := o.read(cmd, args)
	if err != nil {
		return err
	}
	exported, err := crd.Export(definition, install)
	if err != nil {
		return err
	}
	encoded, err := o.format.marshal(exported)
	if err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(encoded)
	return err
}

func (o *crdOptions) read(cmd *cobra.Command, args []string) (*conversion.CRD, error) {
	if len(args) > 0 {
		return readOperatorCRD(cmd, args[0])
	}
	client, err := o.kube.connect()
	if err != nil {
		return nil, err
	}
	return client.CRD(cmd.Context(), api.CRDName)
}
