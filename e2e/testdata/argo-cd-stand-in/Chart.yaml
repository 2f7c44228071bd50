apiVersion: v2
name: argo-cd
description: Reads the values that argocd-loom sets in the argo-cd chart, for tests that have no copy of it
version: 0.0.0
