apiVersion: apps/v1
kind: Deployment
metadata:
  name: steadyface-replicas
spec:
  replicas: 2
  # Time for the proxy to find a new pod in DNS before the next old one goes.
  minReadySeconds: 35
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app: steadyface-replicas }
  template:
    metadata:
      labels: { app: steadyface-replicas }
    spec:
      automountServiceAccountToken: false
      # These would add STEADYFACE_PORT=tcp://... for the Service of that name.
      enableServiceLinks: false
      containers:
        - name: steadyface
          image: steadyface
          env:
            - name: STEADYFACE_API_KEYS
              valueFrom:
                secretKeyRef: { name: steadyface, key: api-keys }
            - name: STEADYFACE_REDIS_URL
              value: redis://steadyface-redis:6379
          ports:
            - { name: http, containerPort: 8000 }
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { cpu: "2", memory: 3Gi }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
---
# Headless: the proxy gets each pod's own address.
apiVersion: v1
kind: Service
metadata:
  name: steadyface-replicas
spec:
  clusterIP: None
  selector: { app: steadyface-replicas }
  ports:
    - { name: http, port: 8000 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: steadyface-replicas
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: steadyface-replicas }
