# PostgreSQL, the server and a worker. The secrets are made at the first start.
# See docs/how-to/serve-a-team.md.
#
#   docker compose up --detach --wait              # with a worker on the CPU
#   docker compose up --detach --wait worker-gpu   # or with one on the machine's NVIDIA GPUs
#   docker compose logs server                     # shows the first admin's token

x-towerwatch: &towerwatch
  build: { context: ., target: cpu }
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-worker: &worker
  <<: *towerwatch
  environment:
    TOWERWATCH_SERVER: http://server:8470
    TOWERWATCH_TOKEN_FILE: /secrets/worker/token
    TOWERWATCH_STOP_SECONDS: "60"
    no_proxy: server
  # A job's time to checkpoint, and as much again to deliver it.
  stop_grace_period: 2m
  depends_on:
    server: { condition: service_healthy }
  healthcheck:
    test: [CMD-SHELL, "find /var/lib/towerwatch/worker/healthy -mmin -1 | grep -q ."]
    interval: 5s
    start_period: 2m

services:
  # Makes the database's password unless there is one, and exits.
  password:
    <<: *towerwatch
    restart: "no"
    network_mode: none
    command:
      - sh
      - -ec
      - |
        cd /secrets/database
        test ! -s password || exit 0
        python -c 'import secrets; print(secrets.token_hex(32))' > draft
        (umask 077 && sed 's/^/*:*:*:*:/' draft > pgpass)
        mv draft password
    volumes:
      - database-password:/secrets/database

  postgres:
    image: postgres:18
    user: postgres
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: towerwatch
      POSTGRES_DB: towerwatch
      POSTGRES_PASSWORD_FILE: /secrets/database/password
    volumes:
      - database:/var/lib/postgresql
      - database-password:/secrets/database:ro
    networks: [database]
    depends_on:
      password: { condition: service_completed_successfully }
    healthcheck:
      # Over TCP, since the image's first start has a temporary server on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=towerwatch]
      interval: 5s
      start_period: 1m

  server:
    <<: *towerwatch
    command: [towerwatch, server, --host=0.0.0.0, --port=8470]
    # Not flags, so that `docker compose exec server towerwatch ...` finds the database too.
    environment:
      TOWERWATCH_DATABASE: postgresql://towerwatch@postgres:5432/towerwatch
      PGPASSFILE: /secrets/database/pgpass
      TOWERWATCH_WORKER_TOKEN_FILE: /secrets/worker/token
      TOWERWATCH_ALLOWED_HOST: server ${TOWERWATCH_ALLOWED_HOST:-}
      no_proxy: 127.0.0.1
    ports:
      - ${TOWERWATCH_PUBLISH:-127.0.0.1:8470}:8470
    volumes:
      - server:/var/lib/towerwatch
      - database-password:/secrets/database:ro
      - worker-token:/secrets/worker
    networks: [default, database]
    stop_grace_period: 30s
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8470/readyz")
      interval: 5s
      timeout: 10s
      start_period: 2m

  worker:
    <<: *worker
    command: [towerwatch, worker, --worker-name=cpu]
    volumes:
      - worker:/var/lib/towerwatch
      - worker-token:/secrets/worker:ro

  worker-gpu:
    <<: *worker
    profiles: [gpu]
    build: { context: ., target: gpu }
    command: [towerwatch, worker, --worker-name=gpu]
    volumes:
      - worker-gpu:/var/lib/towerwatch
      - worker-token:/secrets/worker:ro
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu] }

networks:
  # Workers run people's own models, and have no way to the database.
  database: { internal: true }

volumes:
  database:
  database-password:
  server:
  worker:
  worker-gpu:
  worker-token:
