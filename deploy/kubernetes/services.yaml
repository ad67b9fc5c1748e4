apiVersion: v1
kind: Service
metadata:
  name: factkeep
spec:
  selector:
    app.kubernetes.io/name: factkeep
  ports:
    - {name: http, port: 8484, targetPort: http}
---
# One DNS record a replica, which is how Prometheus must scrape them.
apiVersion: v1
kind: Service
metadata:
  name: factkeep-replicas
spec:
  clusterIP: None
  # A pod that has crashed must stay a target, or FactkeepDown could not fire for it.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: factkeep
  ports:
    - {name: http, port: 8484, targetPort: http}
