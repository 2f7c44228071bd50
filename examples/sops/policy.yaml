version: 1
grants:
  - projects: [shop]
    ageKeyFiles: [/etc/argocd-loom/credentials/shop.age]
