{{- $source := .Values.certificates.source }}
{{- if ne (list (int .Values.port) (int .Values.healthPort) (int .Values.metricsPort) | uniq | len) 3 }}
{{- fail "port, healthPort and metricsPort must differ" }}
{{- end }}
{{- if and (ne $source "files") (or .Values.certificates.secretName .Values.certificates.caBundle) }}
{{- fail "certificates.secretName and certificates.caBundle need certificates.source=files" }}
{{- end }}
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
      {{- include "zookeeper-webhook.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "zookeeper-webhook.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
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
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "zookeeper-webhook.labels" . | nindent 14 }}
      containers:
        - name: webhook
          image: {{ include "zookeeper-webhook.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --namespace=$(POD_NAMESPACE)
            - --service={{ .Values.name }}
            - --port={{ .Values.port }}
            - --service-port={{ .Values.port }}
            - --health-probe-bind-address=:{{ .Values.healthPort }}
            - --metrics-bind-address=:{{ .Values.metricsPort }}
            - {{ printf "--default-image-repository=%s" (.Values.defaultImage.repository | default "") | quote }}
            - {{ printf "--default-image-tag=%s" (.Values.defaultImage.tag | default "") | quote }}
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
            {{- else if and .Values.conversion.enabled (eq $source "self-managed") }}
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
      {{- include "zookeeper-webhook.labels" . | nindent 6 }}
