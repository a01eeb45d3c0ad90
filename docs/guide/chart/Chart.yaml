apiVersion: v2
name: sandbox-operator
version: 1.0.0
appVersion: 1.0.0
dependencies:
  - name: stowage-library
    version: '*'
    repository: file://../node_modules/stowage/charts/stowage-library
    import-values: [defaults]
