# Nothing is kept on disk: the replicas refill a Redis that restarts.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: steadyface-redis
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: steadyface-redis }
  template:
    metadata:
      labels: { app: steadyface-redis }
    spec:
      automountServiceAccountToken: false
      containers:
        - name: redis
          image: redis:7.2-alpine
          args: [redis-server, --save, ""]
          ports:
            - { name: redis, containerPort: 6379 }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
          readinessProbe:
            tcpSocket: { port: redis }
            periodSeconds: 2
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
---
apiVersion: v1
kind: Service
metadata:
  name: steadyface-redis
spec:
  selector: { app: steadyface-redis }
  ports:
    - { name: redis, port: 6379 }
---
# Redis holds the sessions' tokens, so only the replicas may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: steadyface-redis
spec:
  podSelector:
    matchLabels: { app: steadyface-redis }
  ingress:
    - from:
        - podSelector:
            matchLabels: { app: steadyface-replicas }
