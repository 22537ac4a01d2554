{{- if and .Values.conversion.enabled .Values.conversion.guardUninstall }}
# Helm shows only a failed Job's name, so the name is the message.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Values.name }}-retire-v2alpha1-first
  namespace: {{ .Release.Namespace }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  template:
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
          args: [uninstall-check]
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- include "zookeeper-webhook.containerSecurity" . | nindent 12 }}
{{- end }}
