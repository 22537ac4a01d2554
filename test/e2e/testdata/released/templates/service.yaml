apiVersion: v1
kind: Service
metadata:
  name: {{ .Values.name }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "zookeeper-webhook.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "zookeeper-webhook.selector" . | nindent 4 }}
  ports:
    - name: https
      port: {{ .Values.port }}
      targetPort: https
    - name: metrics
      port: {{ .Values.metricsPort }}
      targetPort: metrics
