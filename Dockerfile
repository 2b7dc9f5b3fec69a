# A static unsops and kustomize, with no shell, run by a user that is not root.
FROM rust:1.95-alpine AS build
RUN apk add --no-cache musl-dev
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM golang:1.25-alpine AS kustomize
RUN CGO_ENABLED=0 go install -ldflags=-s sigs.k8s.io/kustomize/kustomize/v5@v5.8.1

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/target/release/unsops /usr/local/bin/
COPY --from=kustomize /go/bin/kustomize /usr/local/bin/
ENV PATH=/usr/local/bin
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/unsops"]
