# Postgres and Valkey for a Drover that runs on the same machine. See "Your own servers" in docs/development.md.
name: drover

services:
  postgres:
    image: postgres:18
    command: [postgres, -c, max_connections=200, -c, shared_buffers=256MB, -c, max_wal_size=2GB, -c, jit=off]
    environment:
      POSTGRES_USER: drover
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      # Over TCP, because the temporary server of the first start already answers on the Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=drover]
      interval: 2s
      retries: 30
    restart: unless-stopped

  valkey:
    image: valkey/valkey:9
    command: [valkey-server, /etc/valkey.conf]
    configs: [{ source: valkey, target: /etc/valkey.conf }]
    ports: ["127.0.0.1:${VALKEY_PORT:-6379}:6379"]
    volumes: [valkey:/data]
    restart: unless-stopped

configs:
  valkey:
    content: |
      requirepass ${VALKEY_PASSWORD:?Set VALKEY_PASSWORD}
      appendonly yes
      appendfsync everysec
      maxmemory-policy noeviction

volumes:
  postgres:
  valkey:
