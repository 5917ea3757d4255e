# Cloud mode behind a proxy on this machine that speaks TLS. See docs/browser-cloud.md.
services:
  canopy:
    build: .
    restart: unless-stopped
    # Chromium refuses a profile that a host of another name has left locked.
    hostname: canopy
    ports:
      - "127.0.0.1:4664:4664"
    environment:
      CANOPY_PUBLIC_HOST: ${CANOPY_PUBLIC_HOST:?the public name, such as canopy.example.com}
      CANOPY_TOKEN: ${CANOPY_TOKEN:-}
      CANOPY_ISOLATE_SESSIONS: ${CANOPY_ISOLATE_SESSIONS:-}
      CANOPY_MCP_ORIGIN: ${CANOPY_MCP_ORIGIN:-}
      CANOPY_SSO_HEADER: ${CANOPY_SSO_HEADER:-}
      CANOPY_SSO_HOST: ${CANOPY_SSO_HOST:-}
      CANOPY_SSO_SECRET: ${CANOPY_SSO_SECRET:-}
    volumes:
      - canopy-data:/data

volumes:
  canopy-data:
