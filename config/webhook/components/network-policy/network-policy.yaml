apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: zookeeper-webhook
  namespace: zookeeper-webhook
  labels:
    app.kubernetes.io/name: zookeeper-webhook
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: zookeeper-webhook
  policyTypes: [Ingress, Egress]
  # From anyone, since the API server's address differs from cluster to cluster.
  ingress:
    - ports:
        - port: 9443
    - ports:
        - port: 8080
    - ports:
        - port: 8081
  egress:
    # A policy sees the API server's own port, and not its Service's.
    - ports:
        - port: 443
        - port: 6443
        - port: 8443
