apiVersion: v2
name: argocd-loom
description: The policy of the argocd-loom sidecar, scraping of its metrics, and RBAC for OpenShift Templates
type: application
version: 0.1.0
keywords: [argocd, config-management-plugin]
