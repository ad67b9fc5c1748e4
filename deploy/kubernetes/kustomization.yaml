# PostgreSQL, Redis and the secret `factkeep` are yours to provide. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - statefulset.yaml
  - services.yaml
  - disruption-budget.yaml
images:
  # No image is published. Build the Dockerfile, push it, and name it here.
  - name: factkeep
    newName: registry.example.com/factkeep
    newTag: 0.1.0
configMapGenerator:
  - name: factkeep
    literals:
      - FACTKEEP_UPSTREAM=https://api.openai.com/v1
      - FACTKEEP_MODEL=english
