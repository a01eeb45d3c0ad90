# One controller's image, from its bundle. `npm run images` builds the bundles, then this file for each.
# Any base will do that has Node.js 20.19 or later on PATH or in /nodejs/bin.
ARG BASE=gcr.io/distroless/nodejs24-debian13:nonroot
FROM ${BASE}

ARG CONTROLLER
COPY packages/${CONTROLLER}/dist/stowage-${CONTROLLER}.js /app/main.mjs

ENV PATH=/nodejs/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["node", "/app/main.mjs"]
