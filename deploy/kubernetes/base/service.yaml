# Headless, so that clients see every pod. A cluster IP would tie each connection to one of them.
apiVersion: v1
kind: Service
metadata:
  name: gridfill
spec:
  clusterIP: None
  ports:
    - {name: grpc, port: 50051, appProtocol: grpc}
    - {name: metrics, port: 9464}
