apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - autoscaler.yaml
patches:
  # Or each apply would undo what the autoscaler chose.
  - target: {kind: Deployment, name: gridfill}
    patch: '[{"op": "remove", "path": "/spec/replicas"}]'
