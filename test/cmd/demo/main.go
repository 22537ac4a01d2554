// Command demo shows the webhook at work on a real API server.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/zookeeper-webhook/zookeeper-webhook/test/controlplane"
)

func main() {
	stay := flag.Bool("stay", false, "stay up for your own kubectl, until Ctrl-C")
	flag.Parse()
	if err := run(*stay); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(stay bool) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	fmt.Println(`Starting etcd and kube-apiserver with the operator's CRD, then "webhook serve --local --manage-crd".`)
	plane, err := controlplane.Start("")
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, plane.Stop())
		if err == nil {
			fmt.Println("\nStopped, and cleaned up.")
		}
	}()
	webhook, err := plane.StartLocalWebhook("--manage-crd")
	if err != nil {
		return err
	}
	defer webhook.Stop()
	fmt.Printf("Kubernetes %s is up.\n", plane.Binary)
	if stay {
		fmt.Printf(invitation, controlplane.Tool("kubectl"), plane.Kubeconfig)
		<-ctx.Done()
		return nil
	}
	if err := showAll(ctx, plane.Config); err != nil {
		return fmt.Errorf("%w\n%s", err, webhook.Log())
	}
	return nil
}

const invitation = `
In another terminal (%s will do):

  export KUBECONFIG=%s
  kubectl apply -f examples/

Ctrl-C stops it.
`
