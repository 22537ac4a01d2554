{{- $source := .Values.certificates.source }}
{{- include "zookeeper-webhook.checks" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Values.name }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  progressDeadlineSeconds: 600
  revisionHistoryLimit: 10
  strategy:
    type: RollingUpdate
    rollingUpdate:
      {{- if .Values.hostNetwork }}
      # A new pod may need the ports of an old one.
      maxSurge: 0
      maxUnavailable: 1
      {{- else }}
      maxSurge: 1
      maxUnavailable: 0
      {{- end }}
  selector:
    matchLabels:
      {{- include "zookeeper-webhook.selector" . | nindent 6 }}
  template:
    metadata:
      {{- include "zookeeper-webhook.podMetadata" (list . "") | nindent 6 }}
    spec:
      serviceAccountName: {{ include "zookeeper-webhook.serviceAccountName" . | quote }}
      restartPolicy: Always
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- else }}
      dnsPolicy: ClusterFirst
      {{- end }}
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      {{- include "zookeeper-webhook.podSpec" . | nindent 6 }}
      topologySpreadConstraints:
        {{- include "zookeeper-webhook.spread" . | trim | nindent 8 }}
      containers:
        - name: webhook
          {{- include "zookeeper-webhook.container" . | nindent 10 }}
          args:
            - serve
            {{- if .Values.clusterChecks }}
            - --cluster-checks
            {{- with .Values.clusterChecksIn }}
            - --cluster-checks-in={{ join "," . }}
            {{- end }}
            {{- end }}
            {{- if .Values.events }}
            - --events
            {{- end }}
            - --namespace=$(POD_NAMESPACE)
            - --service={{ .Values.name }}
            - --port={{ .Values.port }}
            - --service-port={{ .Values.port }}
            - --health-probe-bind-address=:{{ .Values.healthPort }}
            - --metrics-bind-address=:{{ .Values.metricsPort }}
            {{- if ne $source "self-managed" }}
            - --cert-dir=/etc/zookeeper-webhook/tls
            {{- else if ne .Values.name "zookeeper-webhook" }}
            - --ca-secret={{ .Values.name }}-ca
            - --webhook-configuration={{ .Values.name }}
            {{- end }}
            {{- if eq $source "cert-manager" }}
            - --inject-ca-from=$(POD_NAMESPACE)/{{ .Values.name }}
            {{- end }}
            {{- if and .Values.conversion.enabled .Values.conversion.manageCRD }}
            - --manage-crd
            {{- else if and .Values.conversion.enabled (ne $source "cert-manager") }}
            - --inject-crd
            {{- end }}
            {{- if .Values.warnOnly }}
            - --warn-only
            {{- end }}
            {{- with include "zookeeper-webhook.verdictArgs" . }}{{ trim . | nindent 12 }}{{ end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - name: https
              containerPort: {{ .Values.port }}
              protocol: TCP
            - name: health
              containerPort: {{ .Values.healthPort }}
              protocol: TCP
            - name: metrics
              containerPort: {{ .Values.metricsPort }}
              protocol: TCP
          # It must notice a shutdown well within --shutdown-delay.
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
              scheme: HTTP
            periodSeconds: 2
            timeoutSeconds: 2
            successThreshold: 1
            failureThreshold: 2
          {{- include "zookeeper-webhook.livenessProbe" "health" | nindent 10 }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
      {{- if ne $source "self-managed" }}
          volumeMounts:
            - name: tls
              mountPath: /etc/zookeeper-webhook/tls
              readOnly: true
      volumes:
        - name: tls
          secret:
            defaultMode: 420
            {{- if eq $source "files" }}
            secretName: {{ required "certificates.source=files needs certificates.secretName" .Values.certificates.secretName | quote }}
            {{- else }}
            secretName: {{ .Values.name }}-tls
            {{- end }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Values.name }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "zookeeper-webhook.selector" . | nindent 6 }}
