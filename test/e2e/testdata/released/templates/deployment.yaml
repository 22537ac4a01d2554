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
  strategy:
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
      labels:
        {{- include "zookeeper-webhook.labelsWith" (list . .Values.podLabels) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ .Values.name }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with include "zookeeper-webhook.placement" . }}{{ . | trim | nindent 6 }}{{ end }}
      securityContext:
        {{- include "zookeeper-webhook.podSecurity" . | nindent 8 }}
      topologySpreadConstraints:
        {{- include "zookeeper-webhook.spread" . | trim | nindent 8 }}
      containers:
        - name: webhook
          image: {{ include "zookeeper-webhook.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            {{- if .Values.clusterChecks }}
            - --cluster-checks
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
            {{- range $part, $value := .Values.defaultImage }}
            {{- if kindIs "string" $value }}
            - {{ printf "--default-image-%s=%s" $part $value | quote }}
            {{- end }}
            {{- end }}
            {{- range $own, $known := .Values.imageBases }}
            - {{ printf "--image-base=%s=%s" $own $known | quote }}
            {{- end }}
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
            {{- range $id, $severity := .Values.rules }}
            - {{ printf "--rule=%s=%s" $id ($severity | default "off") | quote }}
            {{- end }}
            {{- with .Values.kubernetesVersion }}
            - {{ printf "--kubernetes-version=%s" . | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - name: https
              containerPort: {{ .Values.port }}
            - name: health
              containerPort: {{ .Values.healthPort }}
            - name: metrics
              containerPort: {{ .Values.metricsPort }}
          # It must notice a shutdown well within --shutdown-delay.
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- include "zookeeper-webhook.containerSecurity" . | nindent 12 }}
      {{- if ne $source "self-managed" }}
          volumeMounts:
            - name: tls
              mountPath: /etc/zookeeper-webhook/tls
              readOnly: true
      volumes:
        - name: tls
          secret:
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
