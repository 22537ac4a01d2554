{{- if (.Values.monitor).enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Values.name }}-monitor
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labelsWith" (list . "-monitor" dict) | nindent 4 }}
spec:
  replicas: 1
  progressDeadlineSeconds: 600
  revisionHistoryLimit: 10
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ .Values.name }}-monitor
  template:
    metadata:
      {{- include "zookeeper-webhook.podMetadata" (list . "-monitor") | nindent 6 }}
    spec:
      serviceAccountName: {{ include "zookeeper-webhook.monitorAccountName" . | quote }}
      restartPolicy: Always
      {{- include "zookeeper-webhook.clientPodSpec" . | nindent 6 }}
      containers:
        - name: monitor
          {{- include "zookeeper-webhook.container" . | nindent 10 }}
          args:
            - audit
            - --all-namespaces
            - --interval={{ .Values.monitor.interval }}
            - --metrics-bind-address=:{{ .Values.metricsPort }}
            - --ask-members-in={{ join "," .Values.monitor.askMembersIn }}
            {{- with include "zookeeper-webhook.monitoredNamespaces" . }}
            - --cluster-checks-in={{ . }}
            {{- end }}
            {{- with include "zookeeper-webhook.verdictArgs" . }}{{ trim . | nindent 12 }}{{ end }}
            {{- range .Values.monitor.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: {{ .Values.metricsPort }}
              protocol: TCP
          {{- include "zookeeper-webhook.livenessProbe" "metrics" | nindent 10 }}
          resources:
            {{- toYaml .Values.monitor.resources | nindent 12 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Values.name }}-monitor
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labelsWith" (list . "-monitor" dict) | nindent 4 }}
spec:
  type: ClusterIP
  ipFamilyPolicy: SingleStack
  internalTrafficPolicy: Cluster
  sessionAffinity: None
  selector:
    app.kubernetes.io/name: {{ .Values.name }}-monitor
  ports:
    - name: metrics
      port: {{ .Values.metricsPort }}
      targetPort: metrics
      protocol: TCP
{{- end }}
