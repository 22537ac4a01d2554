// Command embeddedhelm runs Helm 4's commands as a program that embeds Helm does, such as Flux's helm-controller. Its field
// manager is the name under which it is run, while that of Helm's own program is always "helm".
package main

import (
	"log"
	"os"

	"helm.sh/helm/v4/pkg/cmd"
)

func main() {
	root, err := cmd.NewRootCmd(os.Stdout, os.Args[1:], cmd.SetupLogging)
	if err == nil {
		err = root.Execute()
	}
	if err != nil {
		log.Fatal(err)
	}
}
