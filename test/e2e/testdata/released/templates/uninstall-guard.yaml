{{- if and .Values.conversion.enabled .Values.conversion.guardUninstall }}
# Helm's error has only a failed Job's name, so the name is the message. The pod's log has the commands.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Values.name | trunc 24 | trimSuffix "-" }}-retire-v2alpha1-first-or-helm-rollback
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  template:
    metadata:
      # Under the webhook's own name, the Service would send requests to this pod.
      labels:
        {{- $labels := include "zookeeper-webhook.labels" . | fromYaml }}
        {{- set $labels "app.kubernetes.io/name" (print .Values.name "-guard") | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ .Values.name }}
      restartPolicy: Never
      {{- with include "zookeeper-webhook.placement" . }}{{ . | trim | nindent 6 }}{{ end }}
      securityContext:
        {{- include "zookeeper-webhook.podSecurity" . | nindent 8 }}
      containers:
        - name: check
          image: {{ include "zookeeper-webhook.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - uninstall-check
            - --namespace={{ .Release.Namespace }}
            - --service={{ .Values.name }}
            - --helm-release={{ .Release.Name }}
            - --helm-revision={{ .Release.Revision }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- include "zookeeper-webhook.containerSecurity" . | nindent 12 }}
{{- end }}
