# A bot, three workers and PostgreSQL. Put POSTGRES_PASSWORD and CUEGATE_TOKEN in a .env beside this file.
x-cuegate: &cuegate
  build: { context: .., dockerfile: deploy/Dockerfile }
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgres://cuegate:${POSTGRES_PASSWORD:?}@database/cuegate
  volumes: [home:/data]
  configs: [{ source: settings, target: /data/cuegate.yaml }]
  depends_on: { database: { condition: service_healthy } }

services:
  bot:
    <<: *cuegate
    ports: ["127.0.0.1:7420:7420"]
  worker:
    <<: *cuegate
    command: [worker]
    deploy: { replicas: 3 }
  database:
    image: postgres:17
    restart: unless-stopped
    environment: { POSTGRES_USER: cuegate, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?}" }
    volumes: [database:/var/lib/postgresql/data]
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -U, cuegate], interval: 2s, retries: 30 }

configs:
  settings:
    content: |
      database: "$${DATABASE_URL}"
      http: { host: 0.0.0.0 }

volumes:
  home:
  database:
