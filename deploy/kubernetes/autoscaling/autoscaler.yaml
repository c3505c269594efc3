# The pod metric needs an adapter for the custom metrics API, such as prometheus-adapter.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gridfill
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gridfill}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    # Raw pixels and files other than JPEG are bound by the host.
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 80}
    # Requests pile up whichever stage is the slow one. Those of streams count too.
    - type: Pods
      pods:
        metric: {name: gridfill_open_requests}
        target: {type: AverageValue, averageValue: "24"}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 600}
