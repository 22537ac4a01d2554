// Package rules has every rule about a ZookeeperCluster, one subject to a file.
package rules

import (
	"iter"

	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/phrase"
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

		// These need the objects around the cluster.
		statefulSetUnlabelled, nameTaken, policyDenies, podSecurity, limitRange, quotaExceeded, policyRefusesChild,
		noVolume, noNode, referenceMissing, membersCutOff, wrongClusterDomain,
		statefulSetAhead, claimsInherited, claimsRetained, claimsDiffer, liveBudgetRisksQuorum,
		foreignPods, budgetTaken, secondBudget, accountOverwritten, accountShared, policyWarns, namespaceAnnotation,
		// This comes after them, since it reports what they could not read.
		checksIncomplete,

		// Only an audit applies these.
		noQuorum, specNotApplied,
		// Only the commands that read files apply these.
		Unreadable, WrongKind, SchemaViolation, UnknownField, DuplicateField,
	}
}

func quote(text string) string { return redact.Quote(text) }

// These words differ for the author of a SolrCloud, who never sees the ZookeeperCluster.
var (
	clusterKind = phrase.Of("cluster").OrInSolrCloud("SolrCloud")
	theOperator = phrase.Of("the operator").OrInSolrCloud("the Solr operator")
)

const solrHasFixedPorts = "Solr fixes ZooKeeper's ports"

// containers yields the user's own containers, each with its path.
func containers(c *cluster.Cluster) iter.Seq2[fieldpath.Path, *corev1.Container] {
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
