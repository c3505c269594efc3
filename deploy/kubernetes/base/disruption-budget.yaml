apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gridfill
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: gridfill}
