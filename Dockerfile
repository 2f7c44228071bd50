# Targets: sidecar (the default), slim, cdk8s and helmfile. docs/install.md compares them.
ARG GO_IMAGE=docker.io/library/golang:1.27.5
# Name the image that your Argo CD runs. It provides git, and the Helm for helmfile and helmBinary.
ARG ARGOCD_IMAGE=quay.io/argoproj/argocd:v3.6.7
ARG NODE_IMAGE=docker.io/library/node:26-bookworm-slim

# Only this stage runs commands, so no platform needs emulation.
FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG GOFLAGS=-trimpath
ARG VERSION
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH \
    go build -ldflags "-s -w -X main.version=$VERSION" -o /out/argocd-loom ./cmd/argocd-loom

FROM scratch AS slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/argocd-loom /usr/local/bin/
ENV PATH=/usr/local/bin
USER 999
ENTRYPOINT ["argocd-loom"]

FROM $NODE_IMAGE AS nodejs

FROM $ARGOCD_IMAGE AS cdk8s
COPY --from=nodejs /usr/local/bin/ /usr/local/bin/
COPY --from=nodejs /usr/local/lib/node_modules/ /usr/local/lib/node_modules/
COPY --from=build /out/argocd-loom /usr/local/bin/
USER 999
ENTRYPOINT ["argocd-loom"]

FROM ghcr.io/helmfile/helmfile:v1.5.2 AS helmfile-release

FROM $ARGOCD_IMAGE AS helmfile
COPY --from=helmfile-release /usr/local/bin/helmfile /usr/local/bin/
COPY --from=build /out/argocd-loom /usr/local/bin/
USER 999
ENTRYPOINT ["argocd-loom"]

FROM $ARGOCD_IMAGE AS sidecar
COPY --from=build /out/argocd-loom /usr/local/bin/
USER 999
ENTRYPOINT ["argocd-loom"]
