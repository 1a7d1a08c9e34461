# Two workers and Redis on one machine. Untested: no container engine has run it.
#   PUBLIC_ADDRESS=203.0.113.7 docker compose up --build --detach
# Run it again to deploy: rooms wait in Redis while the container is replaced.
services:
  game:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 11m
    depends_on:
      redis:
        condition: service_healthy
    environment:
      TAUTLINE_WORKERS: "2"
      TAUTLINE_REDIS: redis://redis:6379
      TAUTLINE_PUBLIC_ADDRESS: ${PUBLIC_ADDRESS:?the IP address that players reach}
      # A player who is sent on to another worker keeps the name that they opened the page by.
      TAUTLINE_PUBLIC_URL: "http://{host}:{port}"
    ports:
      - "4000-4001:4000-4001/tcp"
      - "4000-4001:4000-4001/udp"

  redis:
    image: redis:7-bookworm
    # An old snapshot would bring back rooms that have closed since.
    command: ["redis-server", "--save", ""]
    restart: unless-stopped
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 2s
