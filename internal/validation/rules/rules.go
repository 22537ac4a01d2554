// Package rules has every rule about a ZookeeperCluster, one subject to a file.
package rules

import (
	"iter"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// All lists the rules, most serious first. Warnings are shown in this order.
func All() []*validation.Rule {
	return []*validation.Rule{
		undecodable, tooLarge, childRefused, imageReference, clusterDomain, heapInvalid, jvmOptionInvalid,
		configRange, sessionTimeouts, configSyntax, configFatal,
		storageTypeChanged, diskShrunk, storageClassChanged, clientPortChanged, logDirMoved, scaleDownLosesQuorum,

		notJudged, scaleDownLeavesVoter, quorumSecurityInOneRoll, ephemeralRestart, restartFlagInManifest,
		scaleDownWithoutQuorum, scaleUpTooSoon, replicasBeforeFormed,
		replicasDropped, upgradeFailed, upgradeInProgress, addressChanged,
		finalizerStranded, imageReset, budgetRisksQuorum, adminServerExposed, logDirNotKept,
		jvmOptionDoubtful, scriptVariable, jmxInvalid, mountHidesFiles, mountInTheWay, fileNotMounted,
		userCannotStart, sysctlForbidden, configNeedsPartner, operatorShutOut, tooLittleToStart, probeTooStrict, clusterDomainDoubtful,
		imageWithoutScripts, blockVolume, sharedVolumeName, emptyDirMedium, dataMountShadowed,
		portInUse, undeclaredPort, tcpLifecycleHook, emptyNodeTerm, nodeComparison,
		configNeedsImage, tickTooShort, heapOverLimit,
		dataSourceDropped, storageTypeUnknown, storageBlockIgnored, dataVolumeIgnored,
		diskGrown, claimChangeIgnored, budgetChangeIgnored, labelsChangeIgnored, scaleDownRetainsDisks,
		configNeedsRestart, staleSessionTimeouts, configOverridden, configNeedsJVM, configReread, configReplaced,
		probeDefaultsLost, probeThresholdIgnored, pullSecretsIgnored, accessModesReplaced,
		budgetBelowOne, zeroReplaced, portProtocolIgnored, labelOverwritten, externalDomain,
		evenEnsemble, largeEnsemble, childWarning, unknownRule,
	}
}

func quote(text string) string { return redact.Quote(text) }

// commandEnd makes a shell pass over the rule's ID, which follows a command at the end of a message.
const commandEnd = " #"

// namespaced names the cluster, or a child of the same name, for kubectl.
func namespaced(c *validation.Cluster) string {
	if !c.Metadata.NamesNamespace {
		return c.Name
	}
	return "-n " + c.Namespace + " " + c.Name
}

// target ends a kubectl command, and so a message, with the cluster's name.
func target(c *validation.Cluster) string { return namespaced(c) + commandEnd }

// containers yields the user's own containers, each with its path.
func containers(c *validation.Cluster) iter.Seq2[fieldpath.Path, *corev1.Container] {
	return func(yield func(fieldpath.Path, *corev1.Container) bool) {
		for i := range c.Spec.Containers {
			if !yield(containersField.Index(i), &c.Spec.Containers[i]) {
				return
			}
		}
		for i := range c.Spec.InitContainers {
			if !yield(initContainersField.Index(i), &c.Spec.InitContainers[i]) {
				return
			}
		}
	}
}
