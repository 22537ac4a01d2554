package rules

import "github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"

var (
	nameField           = fieldpath.Parse("metadata.name")
	statusField         = fieldpath.Parse("status")
	specField           = fieldpath.Parse("spec")
	replicasField       = specField.Child("replicas")
	budgetField         = specField.Child("maxUnavailableReplicas")
	repositoryField     = specField.Child("image", "repository")
	tagField            = specField.Child("image", "tag")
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

	storageTypeField = specField.Child("storageType")
	persistenceField = specField.Child("persistence")
	ephemeralField   = specField.Child("ephemeral")
	reclaimField     = persistenceField.Child("reclaimPolicy")
	claimField       = persistenceField.Child("spec")
	classField       = claimField.Child("storageClassName")
	sizeField        = claimField.Child("resources", "requests").Key("storage")
)
