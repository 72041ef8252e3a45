# The server. docs/server.md shows how to run it.

FROM rust:1.95-bookworm AS build
# `temporal` adds `webtiller worker`.
ARG FEATURES=""
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package webtiller-cli --features "$FEATURES"

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates chromium-headless-shell fonts-liberation fonts-noto-cjk tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 webtiller \
    && install --directory --owner webtiller /data /config
# Chromium's sandbox needs docker/seccomp.json. This is for a host that takes no profile.
RUN printf '#!/bin/sh\nexec chromium-headless-shell --no-sandbox "$@"\n' > /usr/local/bin/browser-without-sandbox \
    && chmod +x /usr/local/bin/browser-without-sandbox
COPY --from=build /source/target/release/webtiller /usr/local/bin/
# By number, so that Kubernetes can tell that it is not root.
USER 1000
# /config is no VOLUME: an unnamed one would take the vaults' key, and be lost with the container.
ENV WEBTILLER_HOME=/data XDG_CONFIG_HOME=/config
VOLUME /data
EXPOSE 8700
# tini reaps the processes that a crashed browser leaves.
ENTRYPOINT ["tini", "--", "webtiller"]
CMD ["serve", "--host", "0.0.0.0", "--behind-proxy", "http://localhost:8700"]
