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
		undecodable, tooLarge, childRefused, imageReference, clusterDomain, heapInvalid, jvmOptionInvalid, rootRefused,
		configRange, sessionTimeouts, configSyntax, configFatal,
		storageTypeChanged, diskShrunk, storageClassChanged, clientPortChanged, logDirMoved, scaleDownLosesQuorum,

		notChecked, scaleDownLeavesVoter, nettyBlocksRestart, maxBufferLowered,
		quorumSecurityInOneRestart, ephemeralRestart, restartFlagInManifest,
		scaleDownWithoutQuorum, scaleUpTooSoon, replicasBeforeFormed,
		replicasDropped, upgradeFailed, upgradeInProgress, addressChanged,
		finalizerStranded, protectionMisplaced, imageReset, imageDowngrade, budgetRisksQuorum, adminServerExposed, aclNotEnforced, logDirNotKept,
		jvmOptionDoubtful, scriptVariable, jmxInvalid, mountHidesFiles, mountInTheWay, fileNotMounted,
		userCannotStart, sysctlForbidden, configNeedsPartner, operatorShutOut, tooLittleToStart, probeTooStrict, clusterDomainDoubtful,
		imageWithoutScripts, blockVolume, sharedVolumeName, emptyDirMedium, dataMountShadowed,
		portInUse, secondServer, undeclaredPort, tcpLifecycleHook, emptyNodeTerm, nodeComparison,
		configNeedsImage, tickTooShort, heapOverLimit, heapUnbounded, heapVariableIgnored,
		dataSourceDropped, storageTypeUnknown, storageBlockIgnored, dataVolumeIgnored,
		diskGrown, claimChangeIgnored, budgetChangeIgnored, labelsChangeIgnored, scaleDownRetainsDisks,
		configNeedsRestart, staleSessionTimeouts, configOverridden, configNeedsJVM, configReread, configReplaced,
		probeDefaultsLost, probeThresholdIgnored, pullSecretsIgnored, accessModesReplaced,
		budgetBelowOne, zeroReplaced, valueRespelled, portProtocolIgnored, labelOverwritten, externalDomain,
		evenEnsemble, largeEnsemble, childWarning, unknownRule,

		// These need the state.
		statefulSetUnlabelled, nameTaken, policyDenies, podSecurity, userOutsideRange, limitRange, quotaExceeded, policyRefusesChild,
		noVolume, noNode, imageArchitecture, referenceMissing, membersCutOff, wrongClusterDomain,
		statefulSetAhead, claimsInherited, claimsRetained, claimsDiffer, liveBudgetRisksQuorum,
		foreignPods, budgetTaken, secondBudget, accountOverwritten, accountShared, policyWarns, namespaceAnnotation,
		// This rule comes after the state rules, since it reports what they could not read.
		checksIncomplete,

		// Only the webhook applies this, to a deletion.
		deletionLosesData,
		// Only a live plan applies this.
		editTakesQuorum,
		// Only audit and status apply these.
		splitBrain, noQuorum, dataDiffers, memberStalled, memberKilled, leftoverVoter, memberNotServing, memberNotVoting,
		statusUnfinished, settingsNotRunning, specNotApplied, diskNearlyFull, clientsAtLimit, quorumOnOneNode, protectionIncomplete,
		// Only audit applies this.
		WebhookNotCalled,
		// Only the commands that read files apply these.
		Unreadable, WrongKind, SchemaViolation, UnknownField, DuplicateField, UnreadValue, ApplyConflict, DeletionProtected,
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

var (
	nameField           = fieldpath.Parse("metadata.name")
	statusField         = fieldpath.Parse("status")
	specField           = fieldpath.Parse("spec")
	replicasField       = specField.Child("replicas")
	maxUnavailableField = specField.Child("maxUnavailableReplicas")
	imageField          = specField.Child("image")
	repositoryField     = imageField.Child("repository")
	tagField            = imageField.Child("tag")
	labelsField         = specField.Child("labels")
	portsField          = specField.Child("ports")
	probesField         = specField.Child("probes")
	containersField     = specField.Child("containers")
	initContainersField = specField.Child("initContainers")
	volumesField        = specField.Child("volumes")
	mountsField         = specField.Child("volumeMounts")
	clusterDomainField  = specField.Child("kubernetesClusterDomain")

	podField            = specField.Child("pod")
	envField            = podField.Child("env")
	resourcesField      = podField.Child("resources")
	podAnnotationsField = podField.Child("annotations")
	serviceAccountField = podField.Child("serviceAccountName")
	pullSecretsField    = podField.Child("imagePullSecrets")
	nodeAffinity        = podField.Child("affinity", "nodeAffinity")
	requiredTerms       = nodeAffinity.Child("requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
	preferredTerms      = nodeAffinity.Child("preferredDuringSchedulingIgnoredDuringExecution")

	configField      = specField.Child("config")
	tickField        = configField.Child("tickTime")
	additionalConfig = configField.Child("additionalConfig")

	storageTypeField    = specField.Child("storageType")
	persistenceField    = specField.Child("persistence")
	ephemeralField      = specField.Child("ephemeral")
	reclaimField        = persistenceField.Child("reclaimPolicy")
	pvcField            = persistenceField.Child("spec")
	pvcAnnotationsField = persistenceField.Child("annotations")
	classField          = pvcField.Child("storageClassName")
	sizeField           = pvcField.Child("resources", "requests").Key("storage")
)
