apiVersion: apps/v1
kind: Deployment
metadata:
  name: gridfill
spec:
  replicas: 2
  strategy:
    # A surge pod would wait for ever in a cluster that has no GPU to spare.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40  # longer than --drain_delay_s and --shutdown_grace_s together
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: gridfill}
      volumes:
        - name: tokens
          secret: {secretName: gridfill-tokens}
      containers:
        - name: server
          # No image is published. This name never resolves: an overlay must replace it with yours.
          image: registry.invalid/gridfill
          args: [--drain_delay_s=5, --shutdown_grace_s=25, --log_format=json]
          env:
            - {name: GRIDFILL_BACKEND, value: cuda}
            - {name: GRIDFILL_TOKEN_FILE, value: /etc/gridfill/tokens}
          volumeMounts:
            # The whole folder, as a file mounted by subPath would never be updated.
            - {name: tokens, mountPath: /etc/gridfill, readOnly: true}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          resources:
            # The server sizes its work budget from the memory limit.
            requests: {cpu: "4", memory: 16Gi}
            limits: {memory: 16Gi, nvidia.com/gpu: 1}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # The server listens only once it has tuned its kernels.
          startupProbe:
            grpc: {port: 50051, service: liveness}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          readinessProbe:
            grpc: {port: 50051, service: gridfill.v1.ComputeService}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            grpc: {port: 50051, service: liveness}
            periodSeconds: 10
            timeoutSeconds: 5
