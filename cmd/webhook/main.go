// Command webhook defaults, validates and converts ZookeeperClusters, as a webhook and from the command line.
package main

import (
	"os"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/cli"
)

func main() { os.Exit(cli.Main()) }
