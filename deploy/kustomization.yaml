apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - kubernetes/replicas.yaml
  - kubernetes/proxy.yaml
  - kubernetes/redis.yaml
configMapGenerator:
  - name: steadyface-proxy
    files: [haproxy.cfg]
images:
  # Where you pushed the image that the Dockerfile builds.
  - name: steadyface
    newName: your-registry/steadyface
    newTag: 0.2.0
