version: 2
updates:
  - package-ecosystem: gomod
    directory: /
    schedule: {interval: weekly}
    groups:
      kubernetes: {patterns: ["k8s.io/*", "sigs.k8s.io/*", "github.com/openshift/*"]}
      others: {patterns: ["*"]}
    ignore:
      # Users' templates are written for version 3.
      - dependency-name: github.com/hairyhenderson/gomplate/*
        update-types: ["version-update:semver-major"]
      # gomplate 3 does not compile with 0.42, which removed the AWS SDK v1 options.
      - dependency-name: gocloud.dev

  - package-ecosystem: gomod
    directory: /e2e
    schedule: {interval: monthly}
    groups:
      e2e: {patterns: ["*"]}
    ignore:
      # These follow Argo CD's own go.mod, as the replace block does.
      - dependency-name: k8s.io/*
      - dependency-name: sigs.k8s.io/controller-runtime

  - package-ecosystem: github-actions
    directory: /
    schedule: {interval: monthly}
    groups:
      actions: {patterns: ["*"]}

  - package-ecosystem: docker
    directory: /
    schedule: {interval: weekly}
