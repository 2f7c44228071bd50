apiVersion: v2
name: app
version: 1.0.0
dependencies:
  - name: db
    version: ">=1.0.0"
    repository: file://../db
    condition: >
      db.enabled
    tags: [added-after-the-lock]
    import-values: [{child: port, parent: dbPort}]
