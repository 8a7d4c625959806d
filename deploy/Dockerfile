# From the root of a clone: docker build -f deploy/Dockerfile -t cuegate .
FROM node:24-bookworm AS build
WORKDIR /source
COPY . .
RUN npm ci && npm pack --pack-destination /tmp
WORKDIR /opt/cuegate
RUN npm install /tmp/cuegate-*.tgz pg@8 graphile-worker@0.17

FROM node:24-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git procps \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node -m 700 /data
COPY --from=build /opt/cuegate /opt/cuegate
ENV PATH=/opt/cuegate/node_modules/.bin:$PATH CUEGATE_HOME=/data
USER node
VOLUME /data
ENTRYPOINT ["cuegate"]
CMD ["start"]
