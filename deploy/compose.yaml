# Three servers behind nginx, on one PostgreSQL. docs/database.md says how to start them.
name: engram

x-server: &server
  build:
    context: ..
    dockerfile: deploy/Containerfile
    target: server
  image: engram-server
  restart: unless-stopped
  environment:
    # The database is reached only over this project's private network, so it has no TLS.
    ENGRAM_DATABASE_URL: postgres://engram:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to letters and digits}@database/engram?sslmode=disable
    GITHUB_TOKEN: ${GITHUB_TOKEN:-}
    GITHUB_CLIENT_SECRET: ${GITHUB_CLIENT_SECRET:-}
  depends_on:
    database: { condition: service_healthy }
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://localhost:7437/ready"]
    interval: 10s
    start_period: 10m
  stop_grace_period: 30s

services:
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: engram
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, engram]
      interval: 2s

  one: *server
  two: *server
  three: *server

  proxy:
    image: nginx:stable
    restart: unless-stopped
    depends_on: [one, two, three]
    # Put TLS in front of this, or add it to nginx.conf, before you open it to other machines.
    ports: ["127.0.0.1:7437:80"]
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]

volumes:
  database:
