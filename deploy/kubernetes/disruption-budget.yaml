apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: factkeep
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: factkeep
