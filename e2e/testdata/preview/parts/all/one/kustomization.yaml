apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator: [{name: part-one, literals: [a=b]}]
