apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator: [{name: part-two, literals: [a=b]}]
