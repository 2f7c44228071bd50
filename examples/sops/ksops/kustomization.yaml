generators:
  - generator.yaml
