# Needs an image built from the Dockerfile, and the secret "cellserver": see docs/kubernetes.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cellserver
data:
  cellserver.conf: |
    bind 0.0.0.0
    http-port 8080
    dir /data
    maxmemory 512mb
    include /etc/cellserver/password.conf
---
apiVersion: v1
kind: Service
metadata:
  name: cellserver
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: cellserver
  ports:
    - {name: redis, port: 6379}
    - {name: http, port: 8080}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cellserver
spec:
  # Servers share nothing, so a second one would give each client a second allowance.
  replicas: 1
  serviceName: cellserver
  selector:
    matchLabels:
      app.kubernetes.io/name: cellserver
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cellserver
    spec:
      automountServiceAccountToken: false
      # Stopping writes a snapshot.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: cellserver
          image: cellserver:0.2.0
          args: [/etc/cellserver/cellserver.conf]
          ports:
            - {name: redis, containerPort: 6379}
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: {cpu: 500m, memory: 768Mi}
            # Keep this above 1.25 times maxmemory plus 32 MB.
            limits: {memory: 768Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/cellserver, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - name: config
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: cellserver}
              - secret: {name: cellserver}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 4Gi}
