//go:build node && linux

package main

import (
	"context"
	"log"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

// storageClass is the default one in config/objects.yaml.
const storageClass = "standard"

// provisionClaims stands in for a CSI driver. Its disks are folders that only root may write, as a fresh file system is.
func provisionClaims(ctx context.Context, clients kubernetes.Interface, claims cache.SharedIndexInformer) error {
	_, err := claims.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(object any) {
		claim := object.(*corev1.PersistentVolumeClaim)
		if err := provision(ctx, clients, claim); err != nil {
			log.Printf("no disk for the PVC %s: %v", claim.Name, err)
		}
	}})
	return err
}

func provision(ctx context.Context, clients kubernetes.Interface, claim *corev1.PersistentVolumeClaim) error {
	if claim.Spec.VolumeName != "" || ptr.Deref(claim.Spec.StorageClassName, "") != storageClass {
		return nil
	}
	folder := "/var/lib/disks/" + string(claim.UID)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	anyNode := corev1.NodeSelectorTerm{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpExists}},
	}
	_, err := clients.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: "disk-" + string(claim.UID)},
		Spec: corev1.PersistentVolumeSpec{
			// The kubelet applies fsGroup to a local volume, and not to a hostPath.
			PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: folder}},
			NodeAffinity:           &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{anyNode}}},
			ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			StorageClassName:       storageClass,
			AccessModes:            claim.Spec.AccessModes,
			Capacity:               claim.Spec.Resources.Requests,
		},
	}, metav1.CreateOptions{})
	return err
}
