# Not a Deployment, because what a replica spools during a database outage must outlive its pod.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: factkeep
spec:
  replicas: 2
  serviceName: factkeep-replicas
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: factkeep
  template:
    metadata:
      labels:
        app.kubernetes.io/name: factkeep
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8484"
    spec:
      # Kubernetes would set FACTKEEP_PORT to the service's address, and Factkeep reads that variable.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # The pause below, 30 seconds for open streams, and time for the last records.
      terminationGracePeriodSeconds: 65
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: factkeep
      containers:
        - name: factkeep
          image: factkeep
          ports:
            - name: http
              containerPort: 8484
          envFrom:
            - configMapRef:
                name: factkeep
            - secretRef:
                name: factkeep
          env:
            # Named here so that a pod does not start without them, on a store and a token of its own.
            - name: FACTKEEP_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: factkeep, key: FACTKEEP_DATABASE_URL}
            - name: FACTKEEP_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: factkeep, key: FACTKEEP_ADMIN_TOKEN}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
          # The first start downloads the model before the port opens.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          lifecycle:
            preStop:
              # Until the service has stopped sending new connections here.
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: models, mountPath: /models}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi}
    - metadata:
        name: models
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 3Gi}
