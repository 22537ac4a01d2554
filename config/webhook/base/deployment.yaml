apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: zookeeper-webhook
  namespace: zookeeper-webhook
  labels:
    app.kubernetes.io/name: zookeeper-webhook
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: zookeeper-webhook
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: zookeeper-webhook
  namespace: zookeeper-webhook
  labels:
    app.kubernetes.io/name: zookeeper-webhook
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: zookeeper-webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/name: zookeeper-webhook
    spec:
      serviceAccountName: zookeeper-webhook
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: zookeeper-webhook
      containers:
        - name: webhook
          image: zookeeper-webhook
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --cluster-checks
            - --events
            - --namespace=$(POD_NAMESPACE)
            - --service=zookeeper-webhook
            - --port=9443
            - --service-port=9443
            - --health-probe-bind-address=:8081
            - --metrics-bind-address=:8080
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - name: https
              containerPort: 9443
            - name: health
              containerPort: 8081
            - name: metrics
              containerPort: 8080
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
            limits:
              cpu: "1"
              memory: 256Mi
            requests:
              cpu: 50m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
