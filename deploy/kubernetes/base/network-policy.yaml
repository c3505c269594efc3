# Only this namespace's pods, and those of a namespace with one of the labels below, reach a server.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gridfill
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: gridfill}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels: {gridfill-client: "true"}
      ports: [{port: grpc}]
    - from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels: {gridfill-metrics: "true"}
      ports: [{port: metrics}]
