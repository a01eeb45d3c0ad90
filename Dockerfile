# One controller's image, from its bundle. `npm run images` builds the bundles, then this file for each.
# Any base will do that has Node.js 20.19 or later on PATH or in /nodejs/bin.
ARG BASE=gcr.io/distroless/nodejs24-debian13:nonroot

# The base of dws-clientmount's mounter, which is built only for BASE=mounter-base. Lustre's client is not in Debian.
FROM docker.io/library/node:24-trixie-slim AS mounter-base
RUN apt-get update \
  && apt-get install --yes --no-install-recommends lvm2 mount nvme-cli \
  && rm -rf /var/lib/apt/lists/*

FROM ${BASE}

ARG CONTROLLER
COPY packages/${CONTROLLER}/dist/stowage-${CONTROLLER}.js /app/main.mjs

ENV PATH=/nodejs/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["node", "/app/main.mjs"]
