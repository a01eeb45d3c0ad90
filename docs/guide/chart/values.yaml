image:
  repository: sandbox-operator
