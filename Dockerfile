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
    && useradd --create-home webtiller \
    && install --directory --owner webtiller /data
# Chromium's own sandbox needs user namespaces, which Docker's default profile denies.
# Where they are allowed, set WEBTILLER_BROWSER=chromium-headless-shell to have it back.
RUN printf '#!/bin/sh\nexec chromium-headless-shell --no-sandbox "$@"\n' > /usr/local/bin/browser \
    && chmod +x /usr/local/bin/browser
COPY --from=build /source/target/release/webtiller /usr/local/bin/
USER webtiller
ENV WEBTILLER_HOME=/data WEBTILLER_BROWSER=/usr/local/bin/browser
VOLUME /data
EXPOSE 8700
# tini reaps the processes that a crashed browser leaves.
ENTRYPOINT ["tini", "--", "webtiller"]
CMD ["serve", "--host", "0.0.0.0"]
