apiVersion: apps/v1
kind: Deployment
metadata:
  name: steadyface-proxy
spec:
  # Two proxies could number the replicas differently, and send one session to two of them.
  replicas: 1
  selector:
    matchLabels: { app: steadyface-proxy }
  template:
    metadata:
      labels: { app: steadyface-proxy }
    spec:
      automountServiceAccountToken: false
      containers:
        - name: haproxy
          image: haproxy:3.2-alpine
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: { fieldPath: metadata.namespace }
            - name: REPLICAS
              value: steadyface-replicas.$(NAMESPACE).svc.cluster.local:8000
          ports:
            - { name: http, containerPort: 8080 }
          volumeMounts:
            - { name: configuration, mountPath: /usr/local/etc/haproxy }
          resources:
            requests: { cpu: 250m, memory: 128Mi }
            limits: { memory: 512Mi }
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
      volumes:
        - name: configuration
          configMap: { name: steadyface-proxy }
---
# What callers, or your Ingress, talk to.
apiVersion: v1
kind: Service
metadata:
  name: steadyface
spec:
  selector: { app: steadyface-proxy }
  ports:
    - { name: http, port: 80, targetPort: http }
