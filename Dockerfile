# Cloud mode: the daemon beside a headless Chromium. docs/browser-cloud.md is the manual.

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin canopy

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates chromium fonts-liberation fonts-noto-cjk fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/*
# A container may not make the namespaces that Chromium's sandbox needs.
RUN echo 'CHROMIUM_FLAGS="$CHROMIUM_FLAGS --no-sandbox"' > /etc/chromium.d/container \
    && useradd --uid 1000 --create-home canopy \
    && install --directory --owner canopy --group canopy --mode 700 /data
COPY --from=build /source/target/release/canopy /usr/local/bin/canopy

USER canopy
ENV CANOPY_BIND=0.0.0.0
ENV CANOPY_DATA_DIR=/data
VOLUME /data
EXPOSE 4664
HEALTHCHECK CMD ["canopy", "daemon", "status"]
CMD ["canopy", "daemon", "start", "--foreground"]
